import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs statements that each end with a semicolon and a line break. For each it prints the rows,
 * with "|" between values, and then "-- " and the seconds that it took.
 */
public final class SparkSql {

    public static void main(String[] args) throws Exception {
        SparkSession spark =
                SparkSession.builder()
                        .master("local[*]")
                        .config("spark.ui.enabled", false)
                        .config("spark.driver.bindAddress", "127.0.0.1")
                        .config("spark.driver.host", "127.0.0.1")
                        .config("spark.log.level", "ERROR")
                        .config("spark.sql.warehouse.dir", Path.of(args[0]).toAbsolutePath().getParent().toString())
                        .getOrCreate();
        try {
            for (String statement : Files.readString(Path.of(args[0])).split(";\n")) {
                long start = System.nanoTime();
                List<Row> rows = spark.sql(statement).collectAsList();
                double seconds = (System.nanoTime() - start) / 1e9;
                rows.forEach(row -> System.out.println(row.mkString("|")));
                System.out.println("-- " + seconds);
            }
        } finally {
            spark.stop();
        }
    }
}
