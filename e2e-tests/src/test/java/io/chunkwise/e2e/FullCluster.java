package io.chunkwise.e2e;

import io.chunkwise.e2e.rig.FlinkCluster;
import io.chunkwise.e2e.rig.FlinkHome;
import io.chunkwise.e2e.rig.Programs;
import io.chunkwise.e2e.rig.S3Server;
import io.chunkwise.e2e.rig.SqlClient;

import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.FunctionUtils;

import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/**
 * The cluster that several test classes share: two TaskManagers, all three jars in {@code lib/}
 * beside Flink's Parquet format, and both of Flink's S3 plugins.
 */
final class FullCluster implements AutoCloseable {

    private final FlinkHome home;
    private final S3Server s3;
    private final FlinkCluster cluster;
    private final SqlClient sql;

    private FullCluster(String name) throws Exception {
        home =
                new FlinkHome(
                        name,
                        Programs.FLINK,
                        Programs.NDARRAY,
                        Programs.INDEX,
                        Programs.optional("flink-sql-parquet"),
                        Programs.SORTED_BUCKET);
        s3 = new S3Server();
        s3.flinkOptions().forEach(home::set);
        home.addPlugin(Programs.optional("flink-s3-fs-native"))
                .addPlugin(Programs.optional("flink-s3-fs-hadoop"))
                // Both plugins claim both schemes. This leaves s3a:// to Hadoop's.
                .set("fs.s3.priority.org.apache.flink.fs.s3native.NativeS3FileSystemFactory", 1)
                // So that rows cross the network.
                .set("taskmanager.load-balance.mode", "SLOTS");
        cluster = new FlinkCluster(home, 2);
        sql = new SqlClient(home);
    }

    FlinkCluster cluster() {
        return cluster;
    }

    S3Server s3() {
        return s3;
    }

    /** The client, in a new database, once all processes are up. */
    SqlClient session(String database) throws Exception {
        s3.awaitStart();
        cluster.awaitTaskManagers();
        sql.startOver(database);
        return sql;
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(home, s3);
    }

    /** Starts it for the first test that asks, and closes it after the last of the run. */
    static final class Resolver extends TypeBasedParameterResolver<FullCluster> {
        @Override
        public FullCluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return context.getRoot()
                    .getStore(ExtensionContext.Namespace.create(FullCluster.class))
                    .getOrComputeIfAbsent(
                            "full",
                            FunctionUtils.<String, FullCluster>uncheckedFunction(FullCluster::new),
                            FullCluster.class);
        }
    }
}
