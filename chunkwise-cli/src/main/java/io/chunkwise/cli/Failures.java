package io.chunkwise.cli;

import java.util.Objects;
import java.util.stream.Collectors;

/** Finds, among the wrappers that Flink puts around a failure, the message that says why. */
final class Failures {

    private Failures() {}

    static String explain(Throwable failure) {
        Throwable deepest = failure;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            // Chunkwise's exceptions name the file, and repeat what their causes say.
            if (isThrownByChunkwise(cause) && cause.getMessage() != null) {
                return withoutClassName(cause.getMessage());
            }
            deepest = cause.getMessage() == null ? deepest : cause;
        }
        return withoutClassName(Objects.toString(deepest.getMessage(), deepest.toString()))
                // Flink lists the unknown options below its first lines.
                .replaceFirst(
                        "(?s)\\.\\s*Unsupported options:\\s*(.*?)\\s*Supported options:.*", ": $1")
                .lines()
                .limit(2)
                .collect(Collectors.joining("\n"))
                .replaceFirst("\\s*Was expecting.*", "");
    }

    static boolean isThrownByChunkwise(Throwable failure) {
        StackTraceElement[] trace = failure.getStackTrace();
        return trace.length > 0 && trace[0].getClassName().startsWith("io.chunkwise.");
    }

    /** An exception that crossed Flink's RPC, or wraps another, starts with a class name. */
    private static String withoutClassName(String message) {
        return message.replaceFirst("^(?:(?:\\w+\\.)+\\w*Exception: )+", "");
    }
}
