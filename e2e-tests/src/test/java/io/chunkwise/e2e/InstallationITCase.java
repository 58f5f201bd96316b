package io.chunkwise.e2e;

import io.chunkwise.e2e.rig.FlinkCluster;
import io.chunkwise.e2e.rig.FlinkHome;
import io.chunkwise.e2e.rig.Programs;
import io.chunkwise.e2e.rig.SqlClient;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import java.nio.file.Path;

import static org.assertj.core.api.Assertions.assertThat;

/** The jars in {@code lib/}. {@link SessionITCase} has Lance's alone there, and ADD JAR. */
@Tag(Project.CONFORMANCE)
@ExtendWith(FullCluster.Resolver.class)
class InstallationITCase {

    private static final String OLDER_FLINK = "2.2.1";

    @Test
    void bothConnectorsRulesApplyInOneQuery(FullCluster shared) throws Exception {
        SqlClient sql = shared.session("together");
        Path warehouse = Programs.freshFolder("together");
        Tour.arrays(sql, warehouse);
        Tour.buckets(sql, warehouse);

        assertThat(Tour.arraysWithBuckets(sql))
                .contains(Tour.PUSHED_AGGREGATES, Tour.MERGED_BUCKETS);
    }

    @Test
    void ndarrayAndSortedBucketEachWorkAlone() throws Exception {
        try (FlinkHome arrays = withOnly("ndarray-alone", Programs.NDARRAY);
                FlinkHome buckets = withOnly("sorted-bucket-alone", Programs.SORTED_BUCKET)) {
            SqlClient arraysClient = new SqlClient(arrays);
            SqlClient bucketsClient = new SqlClient(buckets);

            assertThat(Tour.arrays(arraysClient, arrays.folder())).contains(Tour.PUSHED_AGGREGATES);
            assertThat(Tour.buckets(bucketsClient, buckets.folder())).contains(Tour.MERGED_BUCKETS);
        }
    }

    /** The rules are free to stay out of another planner, so the plain plans must work too. */
    @Test
    void theSameJarsGiveTheSameAnswersOnAnOlderFlink() throws Exception {
        try (FlinkHome home =
                new FlinkHome(
                        "older-flink",
                        OLDER_FLINK,
                        Programs.NDARRAY,
                        Programs.INDEX,
                        Programs.SORTED_BUCKET)) {
            FlinkCluster cluster = new FlinkCluster(home, 1);
            SqlClient sql = SqlClient.throughGateway(home);
            cluster.awaitTaskManagers();

            assertThat(cluster.version()).isEqualTo(OLDER_FLINK);
            Tour.arrays(sql, home.folder());
            Tour.buckets(sql, home.folder());
            Tour.lance(sql, home.folder(), "");
            Tour.arraysWithBuckets(sql);

            sql.set("sorted-bucket.optimizer.enabled", false);
            sql.run("ALTER TABLE grid SET ('scan.push-down' = 'false')");
            assertThat(Tour.arraysWithBuckets(sql))
                    .doesNotContain(Tour.PUSHED_AGGREGATES, Tour.MERGED_BUCKETS);
        }
    }

    /** The client runs its jobs itself, since only its class path is in question. */
    private static FlinkHome withOnly(String name, Path jar) throws Exception {
        return new FlinkHome(name, Programs.FLINK, jar).set("execution.target", "local");
    }
}
