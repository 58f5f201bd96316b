package io.chunkwise.cli;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

/** Decodes text in the encodings that editors and spreadsheets save. */
final class TextFiles {

    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private TextFiles() {}

    /**
     * UTF-16 where a byte order mark says so, else UTF-8, else the Western code page of Windows.
     */
    static String decode(ByteBuffer bytes) {
        char first = bytes.remaining() < 2 ? 0 : bytes.duplicate().getChar();
        if (first == 0xFEFF || first == 0xFFFE) {
            return UTF_16.decode(bytes).toString();
        }
        try {
            String text = UTF_8.newDecoder().decode(bytes.duplicate()).toString();
            return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            return Charset.forName("windows-1252").decode(bytes).toString();
        }
    }
}
