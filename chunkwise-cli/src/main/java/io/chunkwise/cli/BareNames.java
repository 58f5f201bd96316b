package io.chunkwise.cli;

import io.chunkwise.cli.SqlTokens.Token;

import org.apache.flink.table.utils.EncodingUtils;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Puts backticks around the columns and aliases that a query names, because SQL reserves many of
 * the names that scientific data has: {@code time}, {@code month}, {@code value}.
 *
 * <p>A word is left alone where it can only be a keyword, as {@code month} is in {@code
 * extract(month from time)}.
 */
final class BareNames {

    /** The words that give a query its shape. A column with such a name needs its backticks. */
    static final Set<String> CLAUSE_WORDS =
            Set.of(
                    "SELECT",
                    "FROM",
                    "WHERE",
                    "AND",
                    "OR",
                    "NOT",
                    "AS",
                    "ON",
                    "BY",
                    "CASE",
                    "WHEN",
                    "THEN",
                    "ELSE",
                    "NULL",
                    "TRUE",
                    "FALSE",
                    "IN",
                    "IS",
                    "LIKE",
                    "BETWEEN",
                    "JOIN",
                    "DISTINCT",
                    "HAVING",
                    "LIMIT",
                    "UNION",
                    "WITH",
                    "VALUES",
                    "TABLE",
                    "OF",
                    "ASC",
                    "DESC",
                    "INSERT",
                    "INTO",
                    "ALL");

    private static final Set<String> TYPED_LITERALS =
            Set.of("TIME", "DATE", "TIMESTAMP", "INTERVAL");
    private static final Set<String> UNIT_COMES_FIRST =
            Set.of("EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF");
    private static final Set<String> CASTS = Set.of("CAST", "TRY_CAST");
    private static final Set<String> JOIN_FOLLOWS = Set.of("JOIN", "OUTER");
    private static final Set<String> FRAME_FOLLOWS =
            Set.of("BETWEEN", "UNBOUNDED", "CURRENT", "INTERVAL");

    /** Replaces CAST in {@link #openBrackets} after its AS, since a type holds no column names. */
    private static final String CAST_TYPE = "a type";

    private final List<Token> tokens;
    private final Set<String> names;

    /**
     * The keyword before each open bracket, innermost first. CASE counts as a bracket until its
     * END.
     */
    private final Deque<String> openBrackets = new ArrayDeque<>();

    private BareNames(String sql, Collection<String> columns) {
        this.tokens = SqlTokens.of(sql);
        this.names = new HashSet<>(columns);
    }

    /** Quotes each use of a column or an alias. Line numbers stay the same, for error messages. */
    static String quote(String sql, Collection<String> columns) {
        BareNames names = new BareNames(sql, columns);
        // An alias may be used before it is defined, so the first pass only collects them.
        names.rewrite(sql);
        return names.rewrite(sql);
    }

    private String rewrite(String sql) {
        StringBuilder quoted = new StringBuilder();
        int copied = 0;
        openBrackets.clear();
        for (int at = 0; at < tokens.size(); at++) {
            int last = nameEnd(sql, at);
            if (last < 0) {
                trackBrackets(at);
            } else {
                int start = token(at).start();
                quoted.append(sql, copied, start);
                copied = token(last).end();
                quoted.append(EncodingUtils.escapeIdentifier(sql.substring(start, copied)));
                at = last;
            }
        }
        return quoted.append(sql, copied, sql.length()).toString();
    }

    private void trackBrackets(int at) {
        switch (token(at).keyword()) {
            case "(" -> openBrackets.push(token(at - 1).keyword());
            case "CASE" -> openBrackets.push("CASE");
            case ")" -> openBrackets.poll();
            case "END" -> {
                if ("CASE".equals(openBrackets.peek())) {
                    openBrackets.pop();
                }
            }
            case "AS" -> {
                if (!openBrackets.isEmpty() && CASTS.contains(openBrackets.element())) {
                    openBrackets.pop();
                    openBrackets.push(CAST_TYPE);
                }
            }
            default -> {}
        }
    }

    /**
     * The index of the last token of the longest name that starts at a token, or -1 if no name
     * starts there. A name may span tokens, as {@code time.month} does.
     */
    private int nameEnd(String sql, int at) {
        if (!token(at).isWord() || openBrackets.contains(CAST_TYPE)) {
            return -1;
        }
        int end = -1;
        for (int last = at + 2;
                token(last - 1).text().equals(".") && token(last).isWord();
                last += 2) {
            if (names.contains(sql.substring(token(at).start(), token(last).end()))) {
                end = last;
            }
        }
        if (end >= 0 || isKeyword(at)) {
            return end;
        }
        if (token(at - 1).keyword().equals("AS")) {
            names.add(token(at).text());
        }
        return names.contains(token(at).text()) ? at : -1;
    }

    private boolean isKeyword(int at) {
        String word = token(at).keyword();
        String before = token(at - 1).keyword();
        String after = token(at + 1).keyword();
        if (before.equals(".")) {
            return false;
        }
        return CLAUSE_WORDS.contains(word)
                || after.equals("(")
                || after.equals("BY")
                || (TYPED_LITERALS.contains(word) && token(at + 1).isString())
                || (before.equals("(") && UNIT_COMES_FIRST.contains(token(at - 2).keyword()))
                || before.equals("TO")
                || token(at - 2).keyword().equals("INTERVAL")
                || (word.equals("END")
                        && "CASE".equals(openBrackets.peek())
                        && !before.matches("CASE|WHEN|THEN|ELSE|AND|OR|[-+*/<>=]"))
                || (word.matches("LEFT|RIGHT|FULL|CROSS") && JOIN_FOLLOWS.contains(after))
                || (word.equals("ROW") && before.equals("CURRENT"))
                || (word.matches("ROWS|RANGE")
                        && "OVER".equals(openBrackets.peek())
                        && FRAME_FOLLOWS.contains(after));
    }

    private Token token(int at) {
        return SqlTokens.at(tokens, at);
    }
}
