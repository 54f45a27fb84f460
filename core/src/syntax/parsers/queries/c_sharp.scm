(comment) @comment
(documentation_comment) @doc
((comment) @doc (#match? @doc "^/[*][*]"))

(namespace_declaration name: (_) @name) @definition.namespace
(class_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.struct
(interface_declaration name: (_) @name) @definition.interface
(record_declaration name: (_) @name) @definition.record
(enum_declaration name: (_) @name) @definition.enum
(delegate_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.constructor
(property_declaration name: (_) @name) @definition.property
(local_function_statement name: (_) @name) @definition.function
(destructor_declaration "~" @name name: (_) @name) @definition.method
(operator_declaration "operator" @name operator: _ @name) @definition.method

; A directive among its attributes may have its other half outside.
(_ [(preproc_if) (preproc_else) (preproc_endif)] @shared name: (_) @name)
