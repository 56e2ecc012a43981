name: tea_shop
