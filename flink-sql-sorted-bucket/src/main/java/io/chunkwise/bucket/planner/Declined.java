package io.chunkwise.bucket.planner;

/** Why a part of a plan cannot run in the reader. */
final class Declined extends Exception {

    private static final long serialVersionUID = 1L;

    Declined(String reason) {
        super(reason, null, false, false);
    }
}
