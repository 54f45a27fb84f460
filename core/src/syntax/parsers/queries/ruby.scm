(comment) @comment
((comment) @doc (#not-match? @doc "^#(!|\\s*(-\\*-|(frozen_string_literal|encoding|coding|typed|warn_indent):))"))
(heredoc_body) @body

(module name: (_) @name) @definition.module
(class name: (_) @name) @definition.class
(method name: (_) @name) @definition.method
(singleton_method name: (_) @name) @definition.method
(assignment left: (constant) @name) @definition.constant

; As in `private def name`.
(call !receiver arguments: (argument_list . [(method name: (_) @name) (singleton_method name: (_) @name)] .)) @definition.method

([(program (identifier) @error) (body_statement (identifier) @error) (then (identifier) @error) (block_body (identifier) @error)
  (call !receiver method: (identifier) @error)]
  (#any-of? @error "end" "else" "elsif" "when" "rescue" "ensure")
  (#set! message "This keyword continues or closes nothing"))
((heredoc_body (heredoc_end) @_end) @error (#eq? @_end "") (#set! message "This heredoc has no end"))
