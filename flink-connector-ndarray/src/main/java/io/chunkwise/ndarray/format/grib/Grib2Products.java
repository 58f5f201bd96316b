package io.chunkwise.ndarray.format.grib;

import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Reads GRIB 2's product definition section. Its templates are sequences of a few parts. */
final class Grib2Products {

    /** The runs of octets that templates are made of. */
    private enum Part {
        CHEMICAL,
        AEROSOL,
        WAVELENGTHS,
        WAVE_PERIODS,
        POST_PROCESSING,
        FORECAST,
        LEVEL,
        SATELLITE,
        MEMBER,
        DERIVED,
        PROBABILITY,
        PERCENTILE,
        MODEL_VERSION,
        SPATIAL_STATISTIC,
        STATISTIC
    }

    private static final int FIRST_PART = 12;
    private static final int FORECAST_ERROR = 7;
    private static final int TIME_RANGE_BYTES = 12;

    /** A statistic over many forecasts at one step, rather than over the steps of one. */
    private static final int OVER_FORECASTS = 1;

    private static final int OVER_STEPS = 2;

    /** Code table 4.10, by ecCodes' names. */
    private static final List<String> STATISTICS =
            List.of(
                    "avg", "accum", "max", "min", "diff", "rms", "sd", "cov", "sdiff", "ratio",
                    "stdanom", "sum");

    private final Section section;
    private final int centre;
    private final LocalDateTime reference;

    /**
     * The header keys that a row of {@link ParameterTables} may have conditions on, by ecCodes'
     * names.
     */
    private final Map<String, Long> keys = new HashMap<>();

    /**
     * Endings for the variable's name, such as "_p90", by the header key that each comes from. An
     * ending is dropped if the parameter's own name already depends on that key.
     */
    private final Map<String, String> qualifiers = new LinkedHashMap<>();

    private int octet = FIRST_PART;
    private LocalDateTime start;
    private LocalDateTime end;
    private String statistic = "";
    private Level level = new Level("unknown", 0, Double.NaN);
    private Product.Member member = Product.Member.NONE;

    private Grib2Products(Section identification, Section section)
            throws MalformedMessageException {
        this.section = section;
        this.centre = identification.u16(6);
        this.reference =
                Period.time(
                        identification.u16(13),
                        identification.u8(15),
                        identification.u8(16),
                        identification.u8(17),
                        identification.u8(18),
                        identification.u8(19));
        this.start = reference;
        this.end = reference;
        keys.put("localTablesVersion", identification.unsigned(11, 1));
    }

    static Product read(int discipline, Section identification, Section section)
            throws MalformedMessageException {
        return new Grib2Products(identification, section).product(discipline);
    }

    /** The parts of a template, in order; empty if the template is not supported. */
    private static List<Part> parts(int template) {
        return switch (template) {
            case 0, FORECAST_ERROR -> List.of(Part.FORECAST, Part.LEVEL);
            case 1 -> List.of(Part.FORECAST, Part.LEVEL, Part.MEMBER);
            case 2 -> List.of(Part.FORECAST, Part.LEVEL, Part.DERIVED);
            case 5 -> List.of(Part.FORECAST, Part.LEVEL, Part.PROBABILITY);
            case 6 -> List.of(Part.FORECAST, Part.LEVEL, Part.PERCENTILE);
            case 8 -> List.of(Part.FORECAST, Part.LEVEL, Part.STATISTIC);
            case 9 -> List.of(Part.FORECAST, Part.LEVEL, Part.PROBABILITY, Part.STATISTIC);
            case 10 -> List.of(Part.FORECAST, Part.LEVEL, Part.PERCENTILE, Part.STATISTIC);
            case 11 -> List.of(Part.FORECAST, Part.LEVEL, Part.MEMBER, Part.STATISTIC);
            case 12 -> List.of(Part.FORECAST, Part.LEVEL, Part.DERIVED, Part.STATISTIC);
            case 15 -> List.of(Part.FORECAST, Part.LEVEL, Part.SPATIAL_STATISTIC);
            case 32 -> List.of(Part.FORECAST, Part.SATELLITE);
            case 33 -> List.of(Part.FORECAST, Part.SATELLITE, Part.MEMBER);
            case 40 -> List.of(Part.CHEMICAL, Part.FORECAST, Part.LEVEL);
            case 41 -> List.of(Part.CHEMICAL, Part.FORECAST, Part.LEVEL, Part.MEMBER);
            case 42 -> List.of(Part.CHEMICAL, Part.FORECAST, Part.LEVEL, Part.STATISTIC);
            case 43 ->
                    List.of(Part.CHEMICAL, Part.FORECAST, Part.LEVEL, Part.MEMBER, Part.STATISTIC);
            case 45 -> List.of(Part.AEROSOL, Part.FORECAST, Part.LEVEL, Part.MEMBER);
            case 46 -> List.of(Part.AEROSOL, Part.FORECAST, Part.LEVEL, Part.STATISTIC);
            case 48 -> List.of(Part.AEROSOL, Part.WAVELENGTHS, Part.FORECAST, Part.LEVEL);
            case 49 ->
                    List.of(Part.AEROSOL, Part.WAVELENGTHS, Part.FORECAST, Part.LEVEL, Part.MEMBER);
            case 60 -> List.of(Part.FORECAST, Part.LEVEL, Part.MEMBER, Part.MODEL_VERSION);
            case 61 ->
                    List.of(
                            Part.FORECAST,
                            Part.LEVEL,
                            Part.MEMBER,
                            Part.MODEL_VERSION,
                            Part.STATISTIC);
            case 70 -> List.of(Part.POST_PROCESSING, Part.FORECAST, Part.LEVEL);
            case 71 -> List.of(Part.POST_PROCESSING, Part.FORECAST, Part.LEVEL, Part.MEMBER);
            case 72 -> List.of(Part.POST_PROCESSING, Part.FORECAST, Part.LEVEL, Part.STATISTIC);
            case 73 ->
                    List.of(
                            Part.POST_PROCESSING,
                            Part.FORECAST,
                            Part.LEVEL,
                            Part.MEMBER,
                            Part.STATISTIC);
            case 103 -> List.of(Part.WAVE_PERIODS, Part.FORECAST, Part.LEVEL);
            case 104 -> List.of(Part.WAVE_PERIODS, Part.FORECAST, Part.LEVEL, Part.MEMBER);
            default -> List.of();
        };
    }

    private Product product(int discipline) throws MalformedMessageException {
        int template = section.u16(8);
        keys.put("productDefinitionTemplateNumber", (long) template);
        List<Part> parts = parts(template);
        for (Part part : parts) {
            octet += read(part);
        }
        if (parts.isEmpty() || template == FORECAST_ERROR) {
            qualifiers.put("template", "_template" + template);
        }
        Parameter parameter =
                ParameterTables.ofGrib2(centre, discipline, section.u8(10), section.u8(11), keys);
        qualifiers.keySet().removeAll(parameter.conditions().keySet());
        return new Product(
                centre,
                parameter,
                String.join("", qualifiers.values()),
                level,
                Period.of(reference, start, end, statistic),
                member,
                Product.SpectralBin.NONE,
                parts.isEmpty()
                        ? Optional.of("the product of template 4." + template)
                        : Optional.empty());
    }

    /** Reads the part at the current octet, and returns its length. */
    private int read(Part part) throws MalformedMessageException {
        return switch (part) {
            case CHEMICAL -> readSubstance("is_chemical", "constituentType", "_constituent");
            case AEROSOL -> readAerosol();
            case WAVELENGTHS -> readInterval(octet, "Wavelength");
            case WAVE_PERIODS -> readInterval(octet, "Period");
            case POST_PROCESSING -> 5;
            case FORECAST -> readForecast();
            case LEVEL -> readLevel();
            case SATELLITE -> readSatelliteBands();
            case MEMBER -> readMember();
            case DERIVED -> readDerived();
            case PROBABILITY -> readProbability();
            case PERCENTILE -> qualify("percentile", "_p" + section.u8(octet), 1);
            case MODEL_VERSION -> 7;
            case SPATIAL_STATISTIC -> readSpatialStatistic();
            case STATISTIC -> readStatistic();
        };
    }

    private int qualify(String key, String ending, int length) {
        qualifiers.put(key, ending);
        return length;
    }

    private int readSubstance(String flag, String key, String ending)
            throws MalformedMessageException {
        keys.put(flag, 1L);
        keys.put(key, section.unsigned(octet, 2));
        return qualify(key, ending + section.u16(octet), 2);
    }

    private int readAerosol() throws MalformedMessageException {
        return readSubstance("is_aerosol", "aerosolType", "_aerosol")
                + readInterval(octet + 2, "Size");
    }

    /** Reads the kind of an interval and then its two limits. */
    private int readInterval(int at, String quantity) throws MalformedMessageException {
        keys.put("typeOf" + quantity + "Interval", section.unsigned(at, 1));
        putDecimal("First" + quantity, at + 1);
        putDecimal("Second" + quantity, at + 6);
        if (quantity.equals("Wavelength")) {
            keys.put("is_aerosol_optical", 1L);
        }
        String ending =
                "_"
                        + quantity.toLowerCase(Locale.ROOT)
                        + "_"
                        + Product.numberInName(section.decimal(at + 1))
                        + (section.decimal(at + 6) > 0
                                ? "_" + Product.numberInName(section.decimal(at + 6))
                                : "");
        return qualify("scaledValueOfFirst" + quantity, section.isMissing(at, 1) ? "" : ending, 11);
    }

    private int readForecast() throws MalformedMessageException {
        keys.put("typeOfGeneratingProcess", section.unsigned(octet, 1));
        long step = section.isMissing(octet + 7, 4) ? 0 : section.signed(octet + 7, 4);
        if (step < Integer.MIN_VALUE / 2) {
            // NCEP writes the start of a period that precedes the forecast in two's complement.
            step = (int) section.unsigned(octet + 7, 4);
        }
        start = Period.plus(reference, step, section.u8(octet + 6), 2);
        end = start;
        return 11;
    }

    private int readLevel() throws MalformedMessageException {
        keys.put("typeOfFirstFixedSurface", section.unsigned(octet, 1));
        keys.put("typeOfSecondFixedSurface", section.unsigned(octet + 6, 1));
        putDecimal("FirstFixedSurface", octet + 1);
        putDecimal("SecondFixedSurface", octet + 7);
        level =
                Level.ofGrib2(
                        centre,
                        section.u8(octet),
                        section.decimal(octet + 1),
                        section.u8(octet + 6),
                        section.decimal(octet + 7));
        return 12;
    }

    /**
     * Reads the list of satellite bands. Only the first band's satellite, instrument and wave
     * number identify the field.
     */
    private int readSatelliteBands() throws MalformedMessageException {
        int bands = section.u8(octet);
        if (bands == 0) {
            return 1;
        }
        keys.put("satelliteSeries", section.unsigned(octet + 1, 2));
        keys.put("satelliteNumber", section.unsigned(octet + 3, 2));
        keys.put("instrumentType", section.unsigned(octet + 5, 2));
        putDecimal("CentralWaveNumber", octet + 7);
        return qualify(
                "scaledValueOfCentralWaveNumber",
                "_satellite"
                        + section.u16(octet + 3)
                        + "_"
                        + Product.numberInName(section.decimal(octet + 7)),
                1 + 11 * bands);
    }

    private int readMember() throws MalformedMessageException {
        member = new Product.Member(section.u8(octet + 1));
        return 3;
    }

    /** Code table 4.7. */
    private int readDerived() throws MalformedMessageException {
        int kind = section.u8(octet);
        member = kind == 0 ? Product.Member.MEAN : Product.Member.NONE;
        String ending =
                switch (kind) {
                    case 0 -> "";
                    case 2 -> "_stddev";
                    case 4 -> "_spread";
                    default -> "_derived" + kind;
                };
        return qualify("derivedForecast", ending, 2);
    }

    /** Code table 4.9. */
    private int readProbability() throws MalformedMessageException {
        int kind = section.u8(octet + 2);
        keys.put("probabilityType", (long) kind);
        putDecimal("LowerLimit", octet + 3);
        String lower = Product.numberInName(section.decimal(octet + 3));
        String upper = Product.numberInName(section.decimal(octet + 8));
        String event =
                switch (kind) {
                    case 0 -> "_below_" + lower;
                    case 1 -> "_above_" + upper;
                    case 2 -> "_from_" + lower + "_to_" + upper;
                    case 3 -> "_above_" + lower;
                    case 4 -> "_below_" + upper;
                    default -> kind + "_" + lower + "_" + upper;
                };
        return qualify("probabilityType", "_prob" + event, 13);
    }

    private int readSpatialStatistic() throws MalformedMessageException {
        statistic = "area_" + statisticName(section.u8(octet));
        return 3;
    }

    /** Nested statistics list their time ranges from the outermost in. */
    private int readStatistic() throws MalformedMessageException {
        int ranges = section.u8(octet + 7);
        int outermost = octet + 12;
        List<String> names = new ArrayList<>();
        for (int i = ranges - 1; i >= 0; i--) {
            int range = outermost + i * TIME_RANGE_BYTES;
            int increment = section.u8(range + 1);
            names.add(statisticName(section.u8(range)));
            boolean lengthens = ranges == 1 ? increment != OVER_FORECASTS : increment == OVER_STEPS;
            if (lengthens && !section.isMissing(range + 3, 4)) {
                end = Period.plus(start, section.signed(range + 3, 4), section.u8(range + 2), 2);
            }
            keys.put("typeOfStatisticalProcessing", section.unsigned(range, 1));
            keys.put("indicatorOfUnitForTimeRange", section.unsigned(range + 2, 1));
            keys.put("lengthOfTimeRange", section.unsigned(range + 3, 4));
        }
        statistic = String.join("_", names);
        return 12 + ranges * TIME_RANGE_BYTES;
    }

    private static String statisticName(int code) {
        return code < STATISTICS.size() ? STATISTICS.get(code) : "stat" + code;
    }

    private void putDecimal(String quantity, int at) throws MalformedMessageException {
        keys.put("scaleFactorOf" + quantity, section.orMissing(at, 1));
        keys.put("scaledValueOf" + quantity, section.orMissing(at + 1, 4));
    }
}
