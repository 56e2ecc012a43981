"""The usual hand-written star load: point-in-time joins, MERGE on the grain, and a staging table of late rows.

Usage: pyspark_delta.py load DAY | query SQL, in a folder with `landing`. SPARK_REMOTE may name a server.
"""

import sys
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

ATTRIBUTES = ["name", "city", "tier"]
LINK = ["customer_sk", *ATTRIBUTES]


def at_order_time() -> Column:
    return F.expr("c.customer_id = o.customer_id AND o.ordered_at >= c.valid_from AND o.ordered_at < c.valid_to")


class Star:
    def __init__(self, spark: SparkSession, home: Path) -> None:
        self.spark, self.home = spark, home

    def path(self, table: str) -> Path:
        return self.home / "tables" / table

    def read(self, table: str) -> DataFrame:
        return self.spark.read.format("delta").load(str(self.path(table)))

    def append(self, table: str, rows: DataFrame) -> None:
        # Deletion vectors spare a repair from rewriting whole files.
        writer = rows.write.format("delta").option("delta.enableDeletionVectors", "true")
        writer.mode("append").save(str(self.path(table)))

    def merge(self, table: str, rows: DataFrame, rule: str) -> None:
        if not self.path(table).exists():
            self.append(table, rows)
            return
        rows.createOrReplaceTempView("incoming")
        self.spark.sql(f"MERGE INTO delta.`{self.path(table)}` t USING incoming s ON {rule}").collect()

    def upsert(self, table: str, rows: DataFrame, on: str) -> None:
        self.merge(table, rows, f"{on} WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")

    def load_products(self, products: DataFrame) -> None:
        rows = products.select(F.xxhash64("product_id").alias("product_sk"), "product_id", "title", "category")
        self.upsert("dim_product", rows, "t.product_id = s.product_id")

    def history(self, changes: DataFrame) -> DataFrame:
        member = Window.partitionBy("customer_id").orderBy("changed_at")
        values = F.struct(*ATTRIBUTES)
        marked = changes.withColumn("is_repeat", values.eqNullSafe(F.lag(values).over(member)))
        return marked.select(
            F.xxhash64("customer_id", "changed_at", *ATTRIBUTES).alias("customer_sk"),
            "customer_id",
            *ATTRIBUTES,
            F.col("changed_at").alias("valid_from"),
            F.coalesce(
                F.lead("changed_at").over(Window.partitionBy("customer_id", "is_repeat").orderBy("changed_at")),
                F.expr("TIMESTAMP_NTZ '9999-12-31'"),
            ).alias("valid_to"),
            "is_repeat",
        )

    def load_customers(self, changes: DataFrame) -> None:
        if not self.path("dim_customer").exists():
            self.append("dim_customer", self.history(changes).where("NOT is_repeat").drop("is_repeat"))
            return
        # Closing the current row is wrong for a backdated change, so these customers are rebuilt from their feed.
        feed = self.spark.read.parquet(str(self.home / "landing" / "customers"))
        rebuilt = self.history(feed.join(F.broadcast(changes), "customer_id", "semi")).cache()
        self.merge(
            "dim_customer",
            rebuilt,
            """t.customer_sk = s.customer_sk WHEN MATCHED AND s.is_repeat THEN DELETE
            WHEN MATCHED AND t.valid_to <> s.valid_to THEN UPDATE SET valid_to = s.valid_to
            WHEN NOT MATCHED AND NOT s.is_repeat THEN INSERT *""",
        )
        self.reconcile(changes, F.broadcast(rebuilt.where("NOT is_repeat")).alias("c"))
        rebuilt.unpersist()

    def reconcile(self, changes: DataFrame, versions: DataFrame) -> None:
        columns = ["o.order_id", *(f"c.{name}" for name in LINK)]
        resolved = self.read("late_orders").alias("o").join(versions, at_order_time()).select(*columns).cache()
        since = changes.agg(F.min("changed_at").cast("string")).collect()[0][0]
        linked = self.read("fact_order").where(f"customer_sk <> -1 AND ordered_at >= TIMESTAMP_NTZ '{since}'")
        moved = linked.alias("o").join(versions, at_order_time()).where("o.customer_sk <> c.customer_sk")
        corrections = resolved.union(moved.select(*columns)).cache()
        low, high = corrections.agg(F.min("order_id"), F.max("order_id")).collect()[0]
        if low is not None:
            updates = ", ".join(f"{name} = s.{name}" for name in LINK)
            on = f"t.order_id = s.order_id AND t.order_id BETWEEN {low} AND {high}"
            self.merge("fact_order", corrections, f"{on} WHEN MATCHED THEN UPDATE SET {updates}")
        if not resolved.isEmpty():
            self.merge("late_orders", resolved, "t.order_id = s.order_id WHEN MATCHED THEN DELETE")
        corrections.unpersist()
        resolved.unpersist()

    def load_orders(self, orders: DataFrame) -> None:
        rows = (
            orders.alias("o")
            .join(F.broadcast(self.read("dim_customer")).alias("c"), at_order_time(), "left")
            .join(F.broadcast(self.read("dim_product")).alias("p"), F.expr("p.product_id = o.product_id"), "left")
            .selectExpr(
                "o.*",
                "coalesce(c.customer_sk, -1) AS customer_sk",
                *(f"c.{name}" for name in ATTRIBUTES),
                "coalesce(p.product_sk, -1) AS product_sk",
            )
        )
        # The bounds let Delta skip the files of earlier days, and then an append does the merge's work.
        low, high = orders.agg(F.min("order_id"), F.max("order_id")).collect()[0]
        batch = f"order_id BETWEEN {low} AND {high}"
        if self.path("fact_order").exists() and not self.read("fact_order").where(batch).isEmpty():
            self.upsert("fact_order", rows, f"t.order_id = s.order_id AND t.{batch}")
        else:
            self.append("fact_order", rows)
        late = self.read("fact_order").where(f"{batch} AND customer_sk = -1")
        self.upsert("late_orders", late.select("order_id", "ordered_at", "customer_id"), "t.order_id = s.order_id")

    def load(self, day: str) -> None:
        feeds = {"products": self.load_products, "customers": self.load_customers, "orders": self.load_orders}
        for feed, load in feeds.items():
            folder = self.home / "landing" / feed / f"delivered={day}"
            if folder.exists():
                load(self.spark.read.parquet(str(folder)))

    def query(self, sql: str) -> None:
        for table in ["dim_customer", "dim_product", "fact_order"]:
            if table in sql:
                self.read(table).createOrReplaceTempView(table)
        print(*self.spark.sql(sql).collect()[0], sep=",")


if __name__ == "__main__":
    star = Star(SparkSession.builder.getOrCreate(), Path.cwd())
    {"load": star.load, "query": star.query}[sys.argv[1]](sys.argv[2])
