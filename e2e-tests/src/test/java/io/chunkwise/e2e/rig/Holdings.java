package io.chunkwise.e2e.rig;

import org.apache.flink.util.ChildFirstClassLoader;
import org.apache.flink.util.function.FunctionWithException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The threads and files that a Flink process holds, native ones too. Needs Linux.
 *
 * @param counts by a name without its numbers, which makes those of different jobs alike
 */
public record Holdings(JavaProcess process, Map<String, Integer> counts) {

    /** These grow on demand, up to a size that depends on the machine. */
    private static final Pattern FLINKS_POOLS =
            Pattern.compile("(?i)thread (flink|jobmanager-|cluster-io|blocking-shuffl).*");

    private static final Pattern JOB_LOADERS =
            Pattern.compile("(\\d+) +\\d+ +" + ChildFirstClassLoader.class.getName() + "\\s");

    public static Holdings of(JavaProcess process) throws IOException {
        Path proc = Path.of("/proc/" + process.process().pid());
        Holdings held = new Holdings(process, new TreeMap<>());
        held.count(
                proc.resolve("task"), task -> "thread " + Files.readString(task.resolve("comm")));
        held.count(proc.resolve("fd"), link -> "open " + Files.readSymbolicLink(link));
        held.count(process.scratchFolder(), file -> "scratch " + file.getFileName());
        assertThat(held.counts).containsKeys("thread java", "open socket:[#]");
        return held;
    }

    /** How many more of each kind the process holds now. Class loaders count from none. */
    public Map<String, Integer> growth() throws IOException, InterruptedException {
        Map<String, Integer> growth = new TreeMap<>();
        // This collects the garbage first.
        JOB_LOADERS
                .matcher(process.diagnose("GC.class_histogram"))
                .results()
                .forEach(found -> growth.put("class loader", Integer.valueOf(found.group(1))));
        of(process)
                .counts
                .forEach((kind, now) -> growth.put(kind, now - counts.getOrDefault(kind, 0)));
        growth.keySet().removeIf(FLINKS_POOLS.asMatchPredicate());
        return growth;
    }

    private void count(Path folder, FunctionWithException<Path, String, IOException> describe)
            throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            for (Path entry : entries.toList()) {
                try {
                    String kind = describe.apply(entry).strip();
                    counts.merge(kind.replaceAll("[0-9a-f-]{8,}|\\d+", "#"), 1, Integer::sum);
                } catch (IOException gone) {
                    // It has been let go since the listing.
                }
            }
        }
    }
}
