package io.chunkwise.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a script into its statements. */
public final class SqlScript {

    /** Quotes, comments and semicolons; a doubled quote is just two quoted stretches. */
    private static final Pattern TOKEN =
            Pattern.compile(
                    "'[^']*'|`[^`]*`|\"[^\"]*\"|--[^\\n]*|/\\*.*?\\*/|;|\\w+|\\S", Pattern.DOTALL);

    private static final Pattern OPEN_SET =
            Pattern.compile("(?i)(?!.*; END $).*\\bSTATEMENT SET BEGIN .*");

    private SqlScript() {}

    /** The statements without their final semicolons. A statement set counts as one. */
    public static List<String> statements(String script) {
        List<String> statements = new ArrayList<>();
        StringBuilder words = new StringBuilder();
        int start = 0;
        for (Matcher token = TOKEN.matcher(script); token.find(); ) {
            String text = token.group();
            if (text.equals(";") && !OPEN_SET.matcher(words).matches()) {
                if (!words.isEmpty()) {
                    statements.add(script.substring(start, token.start()).strip());
                }
                words.setLength(0);
                start = token.end();
            } else if (!text.startsWith("--") && !text.startsWith("/*")) {
                words.append(text.matches("\\w+") ? text : text.substring(0, 1)).append(' ');
            }
        }
        if (!words.isEmpty()) {
            statements.add(script.substring(start).strip());
        }
        return statements;
    }
}
