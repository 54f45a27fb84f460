[(line_comment) (block_comment)] @comment
((block_comment) @doc (#match? @doc "^/[*][*]"))
((line_comment) @doc (#match? @doc "^///"))

(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(annotation_type_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(record_declaration name: (_) @name) @definition.record
(method_declaration name: (_) @name) @definition.method
(annotation_type_element_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.constructor
(compact_constructor_declaration name: (_) @name) @definition.constructor

(program
  [(expression_statement) (return_statement) (throw_statement) (if_statement) (for_statement) (enhanced_for_statement)
   (while_statement) (try_statement) (break_statement) (continue_statement) (block)] @error
  (#set! message "A statement is outside any method"))
(program (package_declaration) (package_declaration) @error.local (#set! message "The file has a second `package` line"))
([(program [(class_declaration) (interface_declaration) (enum_declaration) (record_declaration) (annotation_type_declaration)]
    [(import_declaration) (package_declaration)] @error.local)
  (block [(import_declaration) (package_declaration)] @error.local)
  (constructor_body [(import_declaration) (package_declaration)] @error.local)]
  (#set! message "This must come before all classes"))
(block (expression_statement [(identifier) (field_access) (binary_expression) (string_literal) (array_access) (ternary_expression)]) @error.local
  (#set! message "This is not a statement"))
((string_literal) @error (#match? @error "^\"[^\"]*\\n") (#set! message "This string is not closed in its line"))
