package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.ParquetCompression;
import io.chunkwise.bucket.parquet.ParquetRowWriter;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * A Parquet file of a table.
 *
 * @param name its path below the table's folder
 */
@Internal
public record BucketFile(String name, long length) {

    private static final Pattern BUCKET_ID = Pattern.compile("(.*)_(\\d{1,9})(\\..*)?");
    private static final Pattern HIVE = Pattern.compile("(\\d+_\\d+|bucket_\\d+).*");
    private static final Pattern TASK = Pattern.compile("^part-\\d+-");
    private static final Pattern JOB_ID =
            Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final String SINK_JOB_SUFFIX = "-chunkwise";

    /**
     * Makes the name of a new file, in the form from which Spark reads the bucket number.
     *
     * @param job what the files of one attempt of a writer have in common
     * @param round a number that the attempt has given to no other file of the partition and bucket
     */
    public static String newName(
            String partition,
            UUID job,
            int writer,
            int bucket,
            long round,
            ParquetCompression compression) {
        return String.format(
                Locale.ROOT,
                "%spart-%05d-%s%s_%05d.c%03d%s.parquet",
                partition,
                writer,
                job,
                SINK_JOB_SUFFIX,
                bucket,
                round,
                ParquetRowWriter.extension(compression));
    }

    public static BucketFile read(DataInputView in) throws IOException {
        return new BucketFile(in.readUTF(), in.readLong());
    }

    public void write(DataOutputView out) throws IOException {
        out.writeUTF(name);
        out.writeLong(length);
    }

    /** The partition's folders, each with its slash; empty if there are none. */
    public String partition() {
        return name.substring(0, name.lastIndexOf('/') + 1);
    }

    /** Why the name is not that of a Spark bucket file, or null if it is. */
    public @Nullable String refusal() {
        if (name.endsWith(".orc")) {
            return "ORC files are not supported, only Parquet";
        }
        if (HIVE.matcher(baseName()).matches()) {
            return "Hive's bucket naming is not supported, because Hive hashes keys in another way than Spark";
        }
        return BUCKET_ID.matcher(baseName()).matches()
                ? null
                : "the name has no bucket number, as in part-00000-ID_00003.c000.parquet";
    }

    public int bucket() {
        return Integer.parseInt(parts().group(2));
    }

    /**
     * The part of the name that the files of one Spark job share. Those files are all bucketed
     * alike.
     */
    public String job() {
        return TASK.matcher(parts().group(1)).replaceFirst("");
    }

    /**
     * Whether Chunkwise's sink wrote the file, and so checked it against the table's recorded
     * bucketing.
     */
    public boolean isOurs() {
        return job().endsWith(SINK_JOB_SUFFIX);
    }

    /**
     * Whether the {@link #job} is a UUID, so that all files which share it have the same columns.
     */
    public boolean hasUniqueJob() {
        return JOB_ID.matcher(job()).lookingAt();
    }

    public String baseName() {
        return name.substring(name.lastIndexOf('/') + 1);
    }

    private Matcher parts() {
        Matcher parts = BUCKET_ID.matcher(baseName());
        checkState(parts.matches(), "%s has no bucket number.", name);
        return parts;
    }
}
