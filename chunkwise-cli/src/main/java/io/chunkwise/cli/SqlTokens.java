package io.chunkwise.cli;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Cuts SQL into words, quoted text, hints and single symbols, and leaves out its comments. */
final class SqlTokens {

    private static final Pattern TOKEN =
            Pattern.compile(
                    "(?:'[^']*')++|(?:`[^`]*`)++|\"[^\"]*\"|--[^\\n\\r]*|/\\*.*?\\*/|\\w+|\\S",
                    Pattern.DOTALL | Pattern.UNICODE_CHARACTER_CLASS);

    private static final Pattern COMMENT = Pattern.compile("--|/\\*(?!\\+)");

    /** A token, and the index in the SQL at which it starts. */
    record Token(String text, int start) {

        static final Token NONE = new Token("", -1);

        int end() {
            return start + text.length();
        }

        boolean isWord() {
            return !text.isEmpty() && (Character.isLetter(text.charAt(0)) || text.charAt(0) == '_');
        }

        boolean isString() {
            return text.startsWith("'");
        }

        /** The text in capitals, for comparing with keywords. */
        String keyword() {
            return text.toUpperCase(Locale.ROOT);
        }
    }

    private SqlTokens() {}

    static List<Token> of(String sql) {
        return TOKEN.matcher(sql)
                .results()
                .map(match -> new Token(match.group(), match.start()))
                .filter(token -> !COMMENT.matcher(token.text()).lookingAt())
                .toList();
    }

    /** The token at an index, or {@link Token#NONE} outside the list. */
    static Token at(List<Token> tokens, int index) {
        return index >= 0 && index < tokens.size() ? tokens.get(index) : Token.NONE;
    }
}
