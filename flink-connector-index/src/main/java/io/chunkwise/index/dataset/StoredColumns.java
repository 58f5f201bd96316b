package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.schema.LanceField;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Which data files hold each column in one version of a dataset. A fragment starts as one file. An
 * added column, or an update of only some columns, gives it further files.
 */
@Internal
public final class StoredColumns {

    /** A file lists this in place of a field whose values have moved to a newer file. */
    private static final int TOMBSTONE = -2;

    private static final Logger LOG = LoggerFactory.getLogger(StoredColumns.class);

    private final Snapshot snapshot;
    private @Nullable Map<String, LanceField> columns;

    StoredColumns(Snapshot snapshot) {
        this.snapshot = snapshot;
    }

    /**
     * The top-level columns by name, in the dataset's order. Lance cannot list them if one is a
     * dictionary.
     */
    public synchronized Map<String, LanceField> byName() throws IOException {
        if (columns == null) {
            Map<String, LanceField> named = new LinkedHashMap<>();
            snapshot.call("read the schema of", Dataset::getLanceSchema)
                    .fields()
                    .forEach(field -> named.put(field.getName(), field));
            columns = Collections.unmodifiableMap(named);
        }
        return columns;
    }

    /** The id of a column's field, which a rename keeps; -1 if Lance cannot tell. */
    public int idOf(String column) {
        LanceField field = findColumn(column);
        return field == null ? -1 : field.getId();
    }

    /** The files of a fragment that hold any part of a column. */
    public static List<String> filesOf(FragmentMetadata fragment, LanceField column) {
        return fragment.getFiles().stream()
                .filter(file -> holds(file, column))
                .map(DataFile::getPath)
                .toList();
    }

    public static boolean wasUpdatedInPlace(FragmentMetadata fragment) {
        return fragment.getFiles().stream().anyMatch(file -> lists(file, TOMBSTONE));
    }

    /**
     * Refuses a fragment that lacks a NOT NULL field of these columns. Lance lets a writer commit
     * such a fragment, and aborts the process when the fragment is read.
     */
    public void requireComplete(int fragment, List<Field> wanted) throws IOException {
        for (Field field : wanted) {
            LanceField column = hasRequiredPart(field) ? findColumn(field.getName()) : null;
            String missing =
                    column == null ? null : missingPart(snapshot.fragment(fragment), column);
            if (missing != null) {
                throw new IOException(
                        String.format(
                                Locale.ROOT,
                                "Fragment %d of %s is corrupt: it has no values for the NOT NULL column '%s'. Make that column nullable, or drop it.",
                                fragment,
                                snapshot.location(),
                                missing));
            }
        }
    }

    /** Applies {@link #requireComplete} to every fragment. */
    public void requireCompleteEverywhere(List<Field> wanted) throws IOException {
        for (int fragment : snapshot.fragments().keySet()) {
            requireComplete(fragment, wanted);
        }
    }

    private @Nullable LanceField findColumn(String name) {
        try {
            return byName().get(name);
        } catch (IOException e) {
            LOG.debug("Lance cannot list the fields of {}.", snapshot.location(), e);
            return null;
        }
    }

    private static boolean hasRequiredPart(Field field) {
        return !field.isNullable()
                || field.getChildren().stream().anyMatch(StoredColumns::hasRequiredPart);
    }

    private static @Nullable String missingPart(FragmentMetadata fragment, LanceField field) {
        if (filesOf(fragment, field).isEmpty()) {
            return field.isNullable() ? null : field.getName();
        }
        // A packed struct or a blob is stored whole, under its own id.
        if (field.getChildren().stream().allMatch(child -> filesOf(fragment, child).isEmpty())) {
            return null;
        }
        for (LanceField child : field.getChildren()) {
            String missing = missingPart(fragment, child);
            if (missing != null) {
                return field.getName() + "." + missing;
            }
        }
        return null;
    }

    private static boolean holds(DataFile file, LanceField field) {
        return lists(file, field.getId())
                || field.getChildren().stream().anyMatch(child -> holds(file, child));
    }

    private static boolean lists(DataFile file, int fieldId) {
        return IntStream.of(file.getFields()).anyMatch(id -> id == fieldId);
    }
}
