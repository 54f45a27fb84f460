[(line_comment) (block_comment)] @comment
[(attribute_item) (line_comment outer: (_)) (block_comment outer: (_))] @attribute

(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.struct
(enum_item name: (_) @name) @definition.enum
(union_item name: (_) @name) @definition.union
(trait_item name: (_) @name) @definition.trait
(type_item name: (_) @name) @definition.type
(mod_item name: (_) @name) @definition.module
(macro_definition name: (_) @name) @definition.macro
(const_item name: (_) @name) @definition.constant
(static_item name: (_) @name) @definition.variable
(impl_item "impl" @name type: (_) @name @scope) @definition.impl

([(source_file (let_declaration) @error) (declaration_list (let_declaration) @error)]
  (#set! message "A statement is outside any function"))
((source_file (expression_statement) @error) (#not-match? @error "^[\\w:]+\\s*!")
  (#set! message "A statement is outside any function"))
([(source_file [(attribute_item) (line_comment outer: (_))] @error.local .)
  (declaration_list [(attribute_item) (line_comment outer: (_))] @error.local .)
  (field_declaration_list (line_comment outer: (_)) @error.local .)
  (enum_variant_list (line_comment outer: (_)) @error.local .)
  (block [(attribute_item) (line_comment outer: (_))] @error.local .)]
  (#set! message "No item follows this attribute or doc comment"))
((_ [(attribute_item) (use_declaration) (function_item) (mod_item) (struct_item) (enum_item) (impl_item) (const_item) (let_declaration) (expression_statement)] .
   [(inner_attribute_item) (line_comment inner: (_))] @error.local)
  (#set! message "An inner attribute or doc comment must come before all items"))
(function_item parameters: (parameters (type_identifier) @error.local) (#set! message "This parameter has no type"))
