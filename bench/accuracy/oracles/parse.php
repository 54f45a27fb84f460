<?php
// PHP's own parser.
while ($path = fgets(STDIN)) {
    try {
        @token_get_all(file_get_contents(rtrim($path)), TOKEN_PARSE);
        echo "ok\n";
    } catch (CompileError) {
        echo "no\n";
    }
}
