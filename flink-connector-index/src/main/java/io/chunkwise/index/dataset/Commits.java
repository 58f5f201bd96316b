package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;
import org.lance.Transaction;
import org.lance.operation.Operation;

import java.io.IOException;
import java.util.Map;
import java.util.OptionalLong;

/** Commits atomically, unless the dataset has moved on in a way that matters. */
@Internal
public final class Commits {

    private static final int ATTEMPTS = 20;

    private Commits() {}

    /** Makes the operation for the latest version, or null if there is no need for it any more. */
    @FunctionalInterface
    public interface Change {
        @Nullable Operation operationFor(Snapshot latest) throws IOException;
    }

    /**
     * Returns the version that the change made, or none if it was not needed. After a conflict, the
     * change is asked again for an operation on the newer version.
     *
     * @param properties are stored with the transaction
     */
    public static OptionalLong publish(
            LanceLocation location, Map<String, String> properties, Change change)
            throws IOException {
        for (int attempt = 1; ; attempt++) {
            try (Snapshot latest = location.latest()) {
                Operation operation = change.operationFor(latest);
                return operation == null
                        ? OptionalLong.empty()
                        : OptionalLong.of(latest.commit(operation, properties));
            } catch (IOException e) {
                if (attempt == ATTEMPTS || !isConflict(e)) {
                    throw e;
                }
            }
        }
    }

    /** Whether Chunkwise made a transaction. */
    public static boolean isOurs(Transaction transaction) {
        return transaction.transactionProperties().orElse(Map.of()).keySet().stream()
                .anyMatch(name -> name.startsWith("chunkwise."));
    }

    /** Lance's Java library has no exception type for a conflict. */
    public static boolean isConflict(IOException failure) {
        return String.valueOf(failure.getMessage())
                .matches(
                        "(?is).*: (retryable commit conflict|commit conflict|incompatible transaction).*");
    }
}
