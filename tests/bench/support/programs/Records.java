import java.util.HashMap;
import java.util.Map;

/** Work for the library, the collector and both compilers: counts words, and ranks them. */
public class Records {
    static double rank(int round) {
        Map<String, Double> weights = new HashMap<>();
        for (int i = 0; i < 200000; i++)
            weights.merge("word" + (i * 7 + round) % 30000, Math.log(i + 1), Double::sum);
        return weights.values().stream().sorted().limit(100).mapToDouble(weight -> weight).sum();
    }

    public static void main(String[] arguments) {
        double sum = 0;
        for (int round = 0; round < 60; round++)
            sum += rank(round);
        System.out.println(sum);
    }
}
