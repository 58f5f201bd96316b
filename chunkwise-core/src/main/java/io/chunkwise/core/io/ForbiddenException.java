package io.chunkwise.core.io;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/**
 * A web server has refused a request, with 400, 401 or 403. That does not tell whether the file
 * exists: a bucket that may not be listed gives this answer for a missing key, and a URL that is
 * signed for one file gets this answer for every other file.
 */
@Internal
public final class ForbiddenException extends IOException {

    private static final long serialVersionUID = 1L;

    ForbiddenException(String message) {
        super(message);
    }
}
