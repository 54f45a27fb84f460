import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** javac's parser. */
public class Parse {
    public static void main(String[] arguments) throws Exception {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var paths = new BufferedReader(new InputStreamReader(System.in));
        for (String path; (path = paths.readLine()) != null; ) {
            var found = new DiagnosticCollector<JavaFileObject>();
            try (var files = compiler.getStandardFileManager(null, null, null)) {
                var task = compiler.getTask(null, files, found, List.of("-proc:none"), null, files.getJavaFileObjects(path));
                ((com.sun.source.util.JavacTask) task).parse();
            }
            var fails = found.getDiagnostics().stream().anyMatch(own -> own.getKind() == Diagnostic.Kind.ERROR);
            System.out.println(fails ? "no" : "ok");
        }
    }
}
