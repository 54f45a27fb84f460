// Roslyn's parser.
using System;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

while (Console.ReadLine() is string path)
{
    var found = CSharpSyntaxTree.ParseText(File.ReadAllText(path)).GetDiagnostics();
    Console.WriteLine(found.Any(own => own.Severity == DiagnosticSeverity.Error) ? "no" : "ok");
}
