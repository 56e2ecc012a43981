name: late_orders
