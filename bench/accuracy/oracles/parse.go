// Go's own parser.
package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
)

func receiver(of ast.Expr) (name string) {
	ast.Inspect(of, func(node ast.Node) bool {
		if id, ok := node.(*ast.Ident); ok && name == "" {
			name = id.Name + "."
		}
		return true
	})
	return name
}

func answer(path string) string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return "no"
	}
	found := "ok"
	add := func(name string, node ast.Node, doc *ast.CommentGroup) {
		start := node.Pos()
		if doc != nil {
			start = doc.Pos()
		}
		found += fmt.Sprintf("\t%s %d %d", name, files.PositionFor(start, false).Line, files.PositionFor(node.End()-1, false).Line)
	}
	for _, declaration := range file.Decls {
		switch own := declaration.(type) {
		case *ast.FuncDecl:
			name := own.Name.Name
			if own.Recv != nil && len(own.Recv.List) > 0 {
				name = receiver(own.Recv.List[0].Type) + name
			}
			add(name, own, own.Doc)
		case *ast.GenDecl:
			for _, spec := range own.Specs {
				name, doc := "", own.Doc
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					name, doc = spec.Name.Name, spec.Doc
				case *ast.ValueSpec:
					name, doc = spec.Names[0].Name, spec.Doc
				default:
					continue
				}
				if own.Lparen.IsValid() {
					add(name, spec, doc)
				} else {
					add(name, own, own.Doc)
				}
			}
		}
	}
	return found
}

func main() {
	for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
		fmt.Println(answer(paths.Text()))
	}
}
