package io.chunkwise.cli.dataset;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.crs.Georeference;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.rechunk.VariableCells;

import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Turns a dataset's stored variables into {@link OutputVariable}s, which do not depend on the
 * source's format. A format has its own ways to mark a cell as missing, such as a GeoTIFF's nodata
 * or NetCDF's default fill. Here they all become the one {@code _FillValue}.
 */
final class StoredVariables {

    private static final Pattern FORMAT_ATTRIBUTES =
            Pattern.compile("(?i)_ARRAY_DIMENSIONS|_nczarr.*");

    /** NetCDF's default fill of floats, as a float32 has it. */
    private static final float DEFAULT_FILL = 9.96921e36f;

    private StoredVariables() {}

    /**
     * @param wanted which variables to take
     */
    static OutputDataset of(Storage storage, Dataset stored, Predicate<String> wanted)
            throws IOException {
        Dataset dataset = Georeference.withCrsMetadata(stored);
        List<OutputVariable> variables = new ArrayList<>();
        for (Field field : Fields.of(dataset)) {
            if (!wanted.test(field.name()) && stored.variable(field.name()).isPresent()) {
                continue;
            }
            Optional<String> refusal = field.refusal(dataset.path());
            if (refusal.isPresent()) {
                throw new IOException(
                        refusal.get()
                                + ". To leave '"
                                + field.name()
                                + "' out, name the others with --variables.");
            }
            variables.add(withMissingDeclared(storage, field));
        }
        return renameRotatedCoordinates(
                new OutputDataset(withoutFormatAttributes(dataset.attributes()), variables));
    }

    private static OutputVariable withMissingDeclared(Storage storage, Field field)
            throws IOException {
        Variable stored = field.variable();
        ElementType type = stored.type();
        OutputVariable variable =
                new OutputVariable(
                        stored.name(),
                        stored.dimensions(),
                        type,
                        withoutFormatAttributes(stored.attributes()),
                        new VariableCells(storage, stored));
        if (!type.isNumber()) {
            // Zarr 3 has a char's fill value in base64, and the reader gives it as text.
            return stored.missingValues().stream()
                    .filter(String.class::isInstance)
                    .findFirst()
                    .map(fill -> withFill(variable, fill))
                    .orElse(variable);
        }
        Attributes attributes = variable.attributes();
        boolean floating = type.kind() == ElementType.Kind.FLOAT;
        if (floating && attributes.text(OutputVariable.FILL_VALUE).endsWith("=")) {
            attributes = Recoding.without(attributes, Set.of(OutputVariable.FILL_VALUE));
        }
        return declareMissingValues(variable.withAttributes(attributes), field);
    }

    /**
     * Covers each missing value that the format knows but the attributes do not state. The value
     * either becomes the {@code _FillValue}, or is replaced in the cells.
     */
    private static OutputVariable declareMissingValues(OutputVariable stated, Field field)
            throws IOException {
        ElementType type = stated.type();
        Set<Long> undeclared = missingBits(field);
        undeclared.removeAll(missingBits(stated.field()));
        OutputVariable variable = stated;
        for (long bits : undeclared) {
            FillReplacingCells replacingCells = new FillReplacingCells(variable, bits);
            // xarray decodes an integer time that has a fill value through floats, which round it.
            if (field.kind() == ValueKind.TIME && !replacingCells.occurs()) {
                continue;
            }
            Number value = number(type, bits);
            boolean byDefault =
                    type.kind() == ElementType.Kind.FLOAT && value.floatValue() == DEFAULT_FILL;
            variable =
                    byDefault || variable.attributes().get(OutputVariable.FILL_VALUE) != null
                            ? new OutputVariable(
                                    variable.name(),
                                    variable.dimensions(),
                                    type,
                                    variable.attributes(),
                                    replacingCells)
                            : withFill(variable, value);
        }
        return variable;
    }

    private static OutputVariable withFill(OutputVariable variable, Object fill) {
        return variable.withAttributes(variable.attributes().with(OutputVariable.FILL_VALUE, fill));
    }

    /** The stored values that are missing, as {@link ElementType#longAt} reads them. */
    private static Set<Long> missingBits(Field field) {
        ElementType type = field.variable().type();
        byte[] cell = new byte[type.width()];
        Set<Long> bits = new LinkedHashSet<>();
        for (double value : field.missingFloats()) {
            type.putDouble(cell, 0, value);
            bits.add(type.longAt(cell, 0));
        }
        for (long value : field.missingIntegers()) {
            type.putLong(cell, 0, value);
            bits.add(type.longAt(cell, 0));
        }
        if (field.kind() == ValueKind.TIME && type.equals(Recoding.INT64)) {
            bits.add(Long.MIN_VALUE);
        }
        return bits;
    }

    private static Number number(ElementType type, long bits) {
        if (type.kind() != ElementType.Kind.FLOAT) {
            return type.kind() == ElementType.Kind.UINT && bits < 0
                    ? new BigInteger(Long.toUnsignedString(bits))
                    : Long.valueOf(bits);
        }
        byte[] cell = new byte[type.width()];
        type.putLong(cell, 0, bits);
        return type.doubleAt(cell, 0);
    }

    private static Attributes withoutFormatAttributes(Attributes attributes) {
        Map<String, Object> kept = new LinkedHashMap<>(attributes.values());
        kept.keySet().removeIf(FORMAT_ATTRIBUTES.asMatchPredicate());
        if (kept.containsKey(ZarrStore.BOOLEAN_ATTRIBUTE)) {
            // Our reader added this attribute. It would make xarray show a missing boolean as true.
            kept.remove("dtype");
        }
        return new Attributes(kept);
    }

    /**
     * A rotated raster's {@code x} and {@code y} have both dimensions, so they must not be named
     * like a dimension. They become {@code xc} and {@code yc}.
     */
    private static OutputDataset renameRotatedCoordinates(OutputDataset dataset) {
        Set<String> rotated = Set.of("x", "y");
        if (!rotated.stream()
                .allMatch(
                        name ->
                                dataset.variable(name)
                                        .filter(
                                                variable ->
                                                        variable.dimensionNames()
                                                                .equals(List.of("y", "x")))
                                        .isPresent())) {
            return dataset;
        }
        return new OutputDataset(
                dataset.attributes().with("coordinates", "yc xc"),
                dataset.variables().stream()
                        .map(
                                variable ->
                                        rotated.contains(variable.name())
                                                ? new OutputVariable(
                                                        variable.name() + "c",
                                                        variable.dimensions(),
                                                        variable.type(),
                                                        variable.attributes(),
                                                        variable.cells())
                                                : variable)
                        .toList());
    }
}
