import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends each line of TOPIC, KEY and VALUE with Kafka's own client, at its default settings. */
class Produce {
  public static void main(String[] args) throws Exception {
    Map<String, Object> broker = Map.of("bootstrap.servers", args[0]);
    try (var producer = new KafkaProducer<>(broker, new StringSerializer(), new StringSerializer())) {
      for (String line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
        String[] parts = line.split("\t");
        producer.send(new ProducerRecord<>(parts[0], parts[1].isEmpty() ? null : parts[1], parts[2]));
      }
    }
  }
}
