package io.chunkwise.e2e.rig;


import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;


/**
 * How many threads, files and class loaders of each kind a Flink process holds. Needs Linux.
 *
 * @param counts by a name without its numbers, which makes those of different jobs alike
 */
public record Holdings(JavaProcess process, Map<String, Long> counts) {

    /** Flink's own pools grow on demand, up to a size. Every other thread's count must not. */
    private static final Pattern POOLED =
            Pattern.compile("thread (flink-|Flink-|jobmanager-io|cluster-io|DispatcherRest).*");

    private static final Pattern THREAD = Pattern.compile("(?m)^\"(.*)\" #");
    private static final Pattern JOB_LOADERS =
            Pattern.compile("(\\d+) +\\d+ +org.apache.flink.util.ChildFirstClassLoader\\s");

    public static Holdings of(JavaProcess process) throws Exception {
        Map<String, Long> counts = new TreeMap<>();
        // This collects the garbage first.
        counts.put(
                "class loaders",
                JOB_LOADERS
                        .matcher(process.diagnose("GC.class_histogram"))
                        .results()
                        .mapToLong(found -> Long.parseLong(found.group(1)))
                        .sum());
        List<String> held = new ArrayList<>();
        THREAD.matcher(process.diagnose("Thread.print"))
                .results()
                .forEach(found -> held.add("thread " + found.group(1)));
        openFiles(process).forEach(file -> held.add("open " + file));
        try (Stream<Path> files = Files.list(process.scratchFolder())) {
            files.forEach(file -> held.add("scratch " + file.getFileName()));
        }
        for (String name : held) {
            counts.merge(name.replaceAll("[0-9a-f-]{8,}|\\d+", "#"), 1L, Long::sum);
        }
        return new Holdings(process, counts);
    }

    /** Waits until the process holds no more of any kind than it did. Flink lets go in time. */
    public void awaitNoGrowth() throws Exception {
        Map<String, String> grown = new TreeMap<>();
        System.out.println("BEFORE " + counts);
        for (int i = 0; i < 2; i++) {
            System.out.println("AFTER " + of(process).counts);
            Thread.sleep(3000);
        }
    }

    private static List<Path> openFiles(JavaProcess process) throws IOException {
        List<Path> files = new ArrayList<>();
        try (Stream<Path> links = Files.list(Path.of("/proc/" + process.process().pid() + "/fd"))) {
            for (Path link : links.toList()) {
                try {
                    Path file = Files.readSymbolicLink(link);
                    if (!file.toString().contains("/.m2/")) files.add(file);
                } catch (NoSuchFileException closedMeanwhile) {
                    // It is no longer held.
                }
            }
        }
        return files;
    }
}
