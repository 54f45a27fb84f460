(comment) @doc

(function_declaration name: (_) @name) @definition.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @receiver)) name: (_) @name) @definition.method

; A declaration of one name is all of the statement. In a group, each has its own lines.
(source_file (type_declaration . (_ name: (_) @name)) @definition.type (#match? @definition.type "^type\\s+[^(\\s]"))
(source_file (type_declaration (_ name: (_) @name) @definition.type))
(source_file
  (const_declaration . (const_spec . name: (_) @name)) @definition.constant (#match? @definition.constant "^const\\s+[^(\\s]"))
(source_file (const_declaration (const_spec . name: (_) @name) @definition.constant))
(source_file (var_declaration (var_spec . name: (_) @name)) @definition.variable)
(source_file (var_declaration (var_spec_list (var_spec . name: (_) @name) @definition.variable)))
[(const_spec . name: (_) @name name: (identifier) @shared) (var_spec . name: (_) @name name: (identifier) @shared)]

(source_file
  [(expression_statement) (send_statement) (inc_statement) (dec_statement) (assignment_statement) (short_var_declaration)
   (return_statement) (go_statement) (defer_statement) (if_statement) (for_statement) (expression_switch_statement)
   (type_switch_statement) (select_statement) (labeled_statement) (fallthrough_statement) (break_statement)
   (continue_statement) (goto_statement) (block)] @error
  (#set! message "A statement is outside any function"))
((source_file) @error.local (#not-match? @error.local "(?m)^(?:.*\\*/|\\W*)package\\s") (#match? @error.local "\\S")
  (#set! message "The file has no `package` line"))
(source_file (package_clause) (package_clause) @error.local (#set! message "The file has a second `package` line"))
(source_file
  [(function_declaration) (method_declaration) (type_declaration) (const_declaration) (var_declaration)] .
  [(package_clause) (import_declaration)] @error.local
  (#set! message "This must come before all declarations"))
([(literal_value) (argument_list) (parameter_list)] @error.local
  (#match? @error.local "[^,({\\s]\\s*\\n\\s*[)}]$") (#not-match? @error.local "(//|\\*/).*\\s*\\n\\s*[)}]$")
  (#set! message "A comma must follow the last item of this list, since its bracket closes in a later line"))
([(defer_statement [(identifier) (selector_expression) (func_literal)]) (go_statement [(identifier) (selector_expression) (func_literal)])] @error.local
  (#set! message "`defer` and `go` need a call"))
