package io.chunkwise.ndarray.format.grib;

/** The latitudes of a grid's rows, or the longitudes of its columns. */
interface Degrees {

    long count();

    double at(long index);

    /** Rounds to nine decimals, so that {@code latitude = 48.7} finds its row. */
    static double tidy(double degrees) {
        return Math.rint(degrees * 1e9) / 1e9 + 0.0;
    }

    /** Equal steps from the first value. The last is the one that the header states. */
    record Regular(long count, double first, double step, double last) implements Degrees {

        /** A stated step is rounded, so it is used only if it ends this close to the last row. */
        private static final double MOST_DRIFT = 5e-4;

        /**
         * @param statedStep the size of the step that the header states, or NaN
         */
        static Regular latitudes(long count, double first, double last, double statedStep) {
            double step = count > 1 ? (last - first) / (count - 1) : 0;
            double stated = Math.copySign(statedStep, step);
            boolean fits = Math.abs(stated - step) * count < MOST_DRIFT;
            return new Regular(count, first, fits ? stated : step, count > 1 ? last : first);
        }

        /** As in ecCodes, an eastward row that would pass 360 degrees starts below 0 instead. */
        static Regular longitudes(long count, double first, double last, boolean westward) {
            double span = westward ? first - last : last - first;
            double step = count > 1 ? (span > 0 ? span : span + 360) / (count - 1) : 0;
            double start = !westward && first + (count - 2) * step > 360 ? first - 360 : first;
            double signed = westward ? -step : step;
            return new Regular(count, tidy(start), signed, tidy(start + (count - 1) * signed));
        }

        @Override
        public double at(long index) {
            return index == count - 1 ? last : tidy(first + index * step);
        }
    }
}
