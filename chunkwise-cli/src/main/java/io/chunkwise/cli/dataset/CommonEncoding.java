package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.ElementType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Gives one variable the same type, packing and missing value in all members of a collection. */
final class CommonEncoding {

    private CommonEncoding() {}

    /**
     * Returns the parts unchanged if their encodings agree and can mark any gaps as missing.
     * Otherwise it recodes them to one encoding.
     *
     * @param parts the variable as each member has it, in the order of the members
     * @param hasGaps whether some cells are in no member
     */
    static List<OutputVariable> of(
            List<CollectionMember> members, List<OutputVariable> parts, boolean hasGaps)
            throws IOException {
        List<OutputVariable> explicit = new ArrayList<>();
        for (int i = 0; i < parts.size(); i++) {
            OutputDataset dataset = members.get(i).dataset();
            explicit.add(
                    dataset.role(parts.get(i)) == Field.Role.BOUNDS
                            ? dataset.withInheritedUnits(parts.get(i))
                            : parts.get(i));
            requireSameKind(members.get(0), explicit.get(0), members.get(i), explicit.get(i));
        }
        OutputVariable first = explicit.get(0);
        if (explicit.stream().map(CommonEncoding::encoding).distinct().count() == 1
                && (!hasGaps || first.canBeMissing())) {
            return parts;
        }
        Set<ValueKind> kinds =
                explicit.stream().map(part -> part.field().kind()).collect(Collectors.toSet());
        if (kinds.contains(ValueKind.TIME)) {
            return Recoding.toCommonTimes(explicit, hasGaps);
        }
        if (kinds.contains(ValueKind.TEXT)) {
            return parts.stream().allMatch(OutputVariable::isCharArray)
                    ? parts
                    : parts.stream().map(Recoding::toText).toList();
        }
        if (kinds.contains(ValueKind.FLOAT) || kinds.contains(ValueKind.UNSIGNED_LONG)) {
            ElementType floats = Recoding.floatsFor(parts);
            return parts.stream().map(part -> Recoding.toFloats(part, floats)).toList();
        }
        ElementType integers =
                parts.stream().allMatch(part -> part.type().width() < Integer.BYTES)
                        ? Recoding.INT32
                        : Recoding.INT64;
        boolean canBeMissing = hasGaps || parts.stream().anyMatch(OutputVariable::canBeMissing);
        return parts.stream()
                .map(part -> Recoding.toIntegers(part, integers, canBeMissing))
                .toList();
    }

    /**
     * Fails if two members hold different kinds of value in a variable, or give its data different
     * units.
     */
    static void requireSameKind(
            CollectionMember one,
            OutputVariable own,
            CollectionMember other,
            OutputVariable namesake)
            throws IOException {
        if (!kind(own).equals(kind(namesake))) {
            throw new IOException(
                    "'%s' holds %s in %s, but %s in %s"
                            .formatted(
                                    own.name(),
                                    kind(own),
                                    one.label(),
                                    kind(namesake),
                                    other.label()));
        }
        String units = own.attributes().text("units");
        String otherUnits = namesake.attributes().text("units");
        if (one.dataset().role(own) == Field.Role.DATA
                && own.field().kind() != ValueKind.TIME
                && !units.isEmpty()
                && !otherUnits.isEmpty()
                && !spelling(units).equals(spelling(otherUnits))) {
            throw new IOException(
                    "'%s' has the units '%s' in %s, but '%s' in %s. If those are the same, choose one with -o fields.%1$s.attr.units=UNITS."
                            .formatted(own.name(), units, one.label(), otherUnits, other.label()));
        }
    }

    /** Normalises units, so that the result is the same for "m/s", "m s-1" and "M S**-1". */
    private static String spelling(String units) {
        return units.toLowerCase(Locale.ROOT).replaceAll("[-/*^_. ]1?", "");
    }

    private static String kind(OutputVariable variable) {
        Field field = variable.field();
        return switch (field.kind()) {
            case TEXT -> variable.isCharArray() ? "characters" : "strings";
            case TIME ->
                    field.calendar().isGregorian()
                            ? "times"
                            : "times in the calendar "
                                    + field.calendar().name().toLowerCase(Locale.ROOT);
            case BOOLEAN, INTEGER, UNSIGNED_LONG, FLOAT -> "numbers";
        };
    }

    private static List<Object> encoding(OutputVariable variable) {
        Field field = variable.field();
        boolean time = field.kind() == ValueKind.TIME;
        return List.of(
                variable.type(),
                field.type(),
                field.scale(),
                field.offset(),
                Arrays.toString(field.missingFloats()),
                Arrays.toString(field.missingIntegers()),
                variable.attributes().text(OutputVariable.FILL_VALUE),
                time ? variable.attributes().text("units") + field.calendar() : "");
    }
}
