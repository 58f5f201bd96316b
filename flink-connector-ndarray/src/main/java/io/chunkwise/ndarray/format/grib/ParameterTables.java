package io.chunkwise.ndarray.format.grib;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Names a field's parameter as cfgrib does. Each centre's table is loaded when it is first met. */
final class ParameterTables {

    static final int ECMWF = 98;

    private static final int WMO = 0;

    /** The discipline that ECMWF uses for parameters that had only a GRIB 1 number. */
    private static final int ECMWF_DISCIPLINE = 192;

    private static final int FIRST_LOCAL_IN_GRIB1 = 128;
    private static final int FIRST_LOCAL_IN_GRIB2 = 192;

    /** A table's rows are of three kinds: variable names, former variable names and short names. */
    private static final String VARIABLE = "v";

    private static final String FORMER = "f";
    private static final String SHORT = "s";

    /** By "edition-centre", then by a row's kind and numbers. */
    private static final Map<String, Map<String, List<Parameter>>> TABLES =
            new ConcurrentHashMap<>();

    private final int edition;
    private final String numbers;
    private final Map<String, Long> keys;

    private ParameterTables(int edition, String numbers, Map<String, Long> keys) {
        this.edition = edition;
        this.numbers = numbers;
        this.keys = keys;
    }

    /**
     * @param keys the field's header, by ecCodes' names
     */
    static Parameter ofGrib1(
            int centre, int subCentre, int table, int number, Map<String, Long> keys) {
        boolean local = Math.max(table, number) >= FIRST_LOCAL_IN_GRIB1;
        return new ParameterTables(1, table + "_" + number, keys)
                .find(centre, local, subCentre == ECMWF);
    }

    static Parameter ofGrib2(
            int centre, int discipline, int category, int number, Map<String, Long> keys) {
        boolean local = Math.max(discipline, Math.max(category, number)) >= FIRST_LOCAL_IN_GRIB2;
        return new ParameterTables(2, discipline + "_" + category + "_" + number, keys)
                .find(centre, local, discipline == ECMWF_DISCIPLINE);
    }

    /**
     * Finds the parameter, or makes up a name from its numbers. ecCodes falls back on ECMWF's table
     * for every centre. We do not for a local number, which means something else at another centre.
     */
    private Parameter find(int centre, boolean local, boolean byEcmwfRules) {
        int fallback = !local || byEcmwfRules || centre == ECMWF ? ECMWF : WMO;
        return bestRow(VARIABLE, centre, WMO)
                .or(() -> bestRow(VARIABLE, fallback))
                .or(() -> bestRow(FORMER, fallback))
                .or(() -> bestRow(SHORT, centre))
                .orElseGet(
                        () ->
                                new Parameter(
                                        edition,
                                        numbers,
                                        Map.of(),
                                        "grib"
                                                + edition
                                                + "_"
                                                + numbers
                                                + (local ? "_centre" + centre : ""),
                                        "",
                                        "",
                                        ""));
    }

    /** The row that matches with the most conditions, and of several such rows the last. */
    private Optional<Parameter> bestRow(String kind, int... centres) {
        Parameter best = null;
        for (int centre : centres) {
            for (Parameter row : table(centre).getOrDefault(kind + numbers, List.of())) {
                if (keys.entrySet().containsAll(row.conditions().entrySet())
                        && (best == null || row.conditions().size() >= best.conditions().size())) {
                    best = row;
                }
            }
        }
        return Optional.ofNullable(best);
    }

    private Map<String, List<Parameter>> table(int centre) {
        return TABLES.computeIfAbsent(edition + "-" + centre, this::load);
    }

    private Map<String, List<Parameter>> load(String table) {
        Map<String, List<Parameter>> rows = new HashMap<>();
        for (List<String> row : CodeTables.rows("parameters-" + table)) {
            Map<String, Long> conditions = new HashMap<>();
            for (String condition : row.get(2).split(" ", -1)) {
                String[] sides = condition.split("=", -1);
                if (sides.length == 2) {
                    conditions.put(
                            sides[0],
                            sides[1].isEmpty() ? Section.MISSING : Long.parseLong(sides[1]));
                }
            }
            rows.computeIfAbsent(row.get(0) + row.get(1), absent -> new ArrayList<>())
                    .add(
                            new Parameter(
                                    edition,
                                    row.get(1),
                                    Map.copyOf(conditions),
                                    row.get(3),
                                    row.get(4),
                                    row.get(5),
                                    row.get(6)));
        }
        return rows;
    }
}
