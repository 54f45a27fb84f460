# Ruby's own parser.
require "prism"

$stdout.sync = true
$stdin.each_line(chomp: true) { |path| puts Prism.parse_file_success?(path) ? "ok" : "no" }
