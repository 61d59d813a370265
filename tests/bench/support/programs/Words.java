import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;

/** Counts and sorts made-up words. */
public class Words {
    static int count(int round) {
        HashMap<String, Integer> counts = new HashMap<>();
        for (int i = 0; i < 300000; i++)
            counts.merge("w" + (i * 31 + round) % 9973, 1, Integer::sum);
        ArrayList<String> words = new ArrayList<>(counts.keySet());
        Collections.sort(words);
        return words.size();
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 100; round++)
            count(round);
    }
}
