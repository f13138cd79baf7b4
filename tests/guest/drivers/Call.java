// Usage: java -cp postgresql.jar Call.java URL KEY JSON
import java.net.URI;
import java.sql.DriverManager;

class Call {
  public static void main(String[] args) throws Exception {
    var url = URI.create(args[0]);
    var login = url.getUserInfo().split(":");
    var address = "jdbc:postgresql://" + url.getHost() + ":" + url.getPort() + url.getPath();
    try (var connection = DriverManager.getConnection(address, login[0], login[1]);
        var call = connection.prepareStatement(
            "SELECT outbox.enqueue(?, 'posts', ?::text::jsonb), outbox.remember(?, ?::text::jsonb)")) {
      for (int i = 0; i < 4; i++) call.setString(i + 1, args[1 + i % 2]);
      call.execute();
    }
  }
}
