(comment) @doc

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
