package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * Chooses, for each column of one data file that holds lists, a page layout that Lance 7.0.0 reads
 * back correctly. {@link LeafShape} describes the layouts that it misreads. A file's layouts are
 * fixed by its first batch, so a later batch may need a new file.
 */
@Internal
public final class ListLayouts {

    private static final String LAYOUT_KEY = "lance-encoding:structural-encoding";

    private final String format;
    private final Map<String, List<LeafShape>> leavesByColumn = new HashMap<>();
    private final Map<String, PageLayout> layoutsByColumn = new HashMap<>();

    /**
     * @param format the version of Lance's file format, such as 2.1
     */
    public ListLayouts(String format) {
        this.format = format;
    }

    /** Whether the format has page layouts at all. Older ones store lists in another way. */
    public static boolean formatHasLayouts(String format) {
        return format.compareTo("2.1") >= 0;
    }

    public static boolean holdsList(Field field) {
        return switch (field.getType().getTypeID()) {
            case List, LargeList, Map -> true;
            default -> field.getChildren().stream().anyMatch(ListLayouts::holdsList);
        };
    }

    /** Takes note of the next batch's columns. */
    public void add(List<FieldVector> columns) {
        for (FieldVector column : columns) {
            if (formatHasLayouts(format) && holdsList(column.getField())) {
                List<List<FieldVector>> paths = new ArrayList<>();
                findLeaves(List.of(column), paths);
                List<LeafShape> leaves =
                        leavesByColumn.computeIfAbsent(column.getName(), name -> new ArrayList<>());
                for (int leaf = 0; leaf < paths.size(); leaf++) {
                    if (leaf == leaves.size()) {
                        leaves.add(new LeafShape(!format.equals("2.1")));
                    }
                    leaves.get(leaf).add(paths.get(leaf));
                }
            }
        }
    }

    /**
     * Whether the layouts suit every batch so far. Until {@link #choose} is called, every column
     * has the automatic layout.
     */
    public boolean suitAllBatches() {
        return leavesByColumn.keySet().stream()
                .allMatch(
                        column ->
                                suits(
                                        column,
                                        layoutsByColumn.getOrDefault(
                                                column, PageLayout.AUTOMATIC)));
    }

    /**
     * Picks layouts that suit the batches so far, and returns the schema that asks Lance for them.
     *
     * @throws IOException if no layout suits a column
     */
    public Schema choose(Schema schema, LanceLocation dataset) throws IOException {
        List<Field> fields = new ArrayList<>();
        for (Field field : schema.getFields()) {
            String column = field.getName();
            if (leavesByColumn.containsKey(column)) {
                PageLayout layout =
                        Stream.of(PageLayout.values())
                                .filter(candidate -> suits(column, candidate))
                                .findFirst()
                                .orElseThrow(() -> unreadableError(column, dataset));
                layoutsByColumn.put(column, layout);
                fields.add(withLayout(field, layout));
            } else {
                fields.add(field);
            }
        }
        return new Schema(fields, schema.getCustomMetadata());
    }

    private boolean suits(String column, PageLayout layout) {
        return requireNonNull(leavesByColumn.get(column)).stream()
                .allMatch(leaf -> leaf.allows(layout));
    }

    private static void findLeaves(List<FieldVector> path, List<List<FieldVector>> found) {
        FieldVector last = path.get(path.size() - 1);
        if (!LeafShape.isList(last) && !(last instanceof StructVector)) {
            found.add(path);
            return;
        }
        for (FieldVector child : last.getChildrenFromFields()) {
            findLeaves(Stream.concat(path.stream(), Stream.of(child)).toList(), found);
        }
    }

    /** Lance takes the layout of all leaves from their top-level column. */
    private static Field withLayout(Field column, PageLayout layout) {
        Map<String, String> metadata = new HashMap<>(column.getMetadata());
        metadata.remove(LAYOUT_KEY);
        if (layout != PageLayout.AUTOMATIC) {
            metadata.put(LAYOUT_KEY, layout.name().toLowerCase(Locale.ROOT));
        }
        return new Field(
                column.getName(),
                new FieldType(column.isNullable(), column.getType(), null, metadata),
                column.getChildren());
    }

    private static IOException unreadableError(String column, LanceLocation dataset) {
        return new IOException(
                String.format(
                        "Cannot write the column '%s' to %s: Lance could not read it back. It has a NULL in place of a ROW that holds an ARRAY or a MAP, and those are mostly missing or hold values of over 4 KiB. Write a ROW of NULL fields in place of the NULL.",
                        column, dataset));
    }
}
