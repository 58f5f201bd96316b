package io.chunkwise.testing;

import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

import java.time.ZoneId;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/** A table environment in UTC, with short ways to run statements. */
public final class Sql {

    private final TableEnvironment tables;

    private Sql(EnvironmentSettings settings) {
        tables = TableEnvironment.create(settings);
        tables.getConfig().setLocalTimeZone(ZoneId.of("UTC"));
    }

    public static Sql batch() {
        return new Sql(EnvironmentSettings.inBatchMode());
    }

    public static Sql streaming() {
        return new Sql(EnvironmentSettings.inStreamingMode());
    }

    public TableEnvironment tables() {
        return tables;
    }

    public Sql set(String key, String value) {
        tables.getConfig().set(key, value);
        return this;
    }

    /** Runs a statement, and waits for its job if it has one. */
    public Sql execute(String statement) {
        rows(statement);
        return this;
    }

    public List<Row> rows(String query) {
        return CollectionUtil.iteratorToList(tables.executeSql(query).collect());
    }

    /** The query's only row. */
    public Row row(String query) {
        List<Row> rows = rows(query);
        assertThat(rows).hasSize(1);
        return rows.get(0);
    }

    public String explain(String query) {
        return tables.explainSql(query);
    }
}
