(comment) @doc

(function_definition declarator: (_) @name) @definition.function
(struct_specifier name: (_) @name body: (_)) @definition.struct
(union_specifier name: (_) @name body: (_)) @definition.union
(enum_specifier name: (_) @name body: (_)) @definition.enum
(type_definition declarator: (_) @name) @definition.type
(preproc_function_def name: (_) @name) @definition.macro
(class_specifier name: (_) @name body: (_)) @definition.class
(namespace_definition name: (_) @name) @definition.namespace
(alias_declaration name: (_) @name) @definition.type

(template_declaration (function_definition declarator: (_) @name)) @definition.function
(template_declaration (template_declaration (function_definition declarator: (_) @name))) @definition.function
(template_declaration (class_specifier name: (_) @name body: (_))) @definition.class
(template_declaration (struct_specifier name: (_) @name body: (_))) @definition.struct
(template_declaration (union_specifier name: (_) @name body: (_))) @definition.union
(template_declaration (alias_declaration name: (_) @name)) @definition.type

(type_definition declarator: (_) @name @shared declarator: (_) @name)
; A macro that is a statement of its own looks like the type of the next function.
((function_definition declarator: (_) @name) @shared (#match? @shared "^(Q_\\w+\\s*\\n|[A-Z_0-9]+\\s*\\n\\s*\\n)"))
