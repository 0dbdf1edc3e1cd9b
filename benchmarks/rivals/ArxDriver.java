import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import org.deidentifier.arx.ARXAnonymizer;
import org.deidentifier.arx.ARXConfiguration;
import org.deidentifier.arx.ARXConfiguration.AnonymizationAlgorithm;
import org.deidentifier.arx.ARXResult;
import org.deidentifier.arx.AttributeType;
import org.deidentifier.arx.AttributeType.Hierarchy;
import org.deidentifier.arx.Data;
import org.deidentifier.arx.DataDefinition;
import org.deidentifier.arx.DataHandle;
import org.deidentifier.arx.criteria.DistinctLDiversity;
import org.deidentifier.arx.criteria.EntropyLDiversity;
import org.deidentifier.arx.criteria.EqualDistanceTCloseness;
import org.deidentifier.arx.criteria.HierarchicalDistanceTCloseness;
import org.deidentifier.arx.criteria.KAnonymity;
import org.deidentifier.arx.criteria.PrivacyCriterion;
import org.deidentifier.arx.criteria.RecursiveCLDiversity;
import org.deidentifier.arx.metric.Metric;

/**
 * Runs jobs through ARX's public API, with its default settings.
 *
 * <pre>
 * version
 * search JOBS ROUNDS   every job, ROUNDS times over; prints the seconds and score of each search
 * release JOBS FILE    reads, searches and writes the first job; prints its score
 * local JOBS FILE ROUNDS STEP   recodes the first job locally; prints the seconds of each round
 * </pre>
 *
 * JOBS has one job a line: the fields that the constructor reads, separated by tabs.
 */
public final class ArxDriver {
    private final String hierarchyPrefix;
    private final Data data;
    private final ARXConfiguration config = ARXConfiguration.create();

    /** Reads and encodes the table and its hierarchies, so that a search reads no file. */
    private ArxDriver(String job) throws IOException {
        String[] fields = job.split("\t");
        data = Data.create(fields[0], UTF_8, ';');
        hierarchyPrefix = fields[1];
        String quasi = fields[2];
        String sensitive = fields[3];
        config.addPrivacyModel(model(fields[4], fields[5].split(" "), sensitive));
        config.setSuppressionLimit(Double.parseDouble(fields[6]));
        config.setQualityModel(
            fields[7].equals("loss")
                ? Metric.createLossMetric()
                : Metric.createDiscernabilityMetric());
        config.setAlgorithm(AnonymizationAlgorithm.valueOf(fields[8]));

        DataHandle table = data.getHandle();
        DataDefinition roles = data.getDefinition();
        for (int column = 0; column < table.getNumColumns(); column++) {
            roles.setAttributeType(
                table.getAttributeName(column), AttributeType.INSENSITIVE_ATTRIBUTE);
        }
        for (String name : quasi.split(" ")) {
            roles.setAttributeType(name, hierarchy(name));
        }
        if (!sensitive.isEmpty()) {
            roles.setAttributeType(sensitive, AttributeType.SENSITIVE_ATTRIBUTE);
        }
    }

    private Hierarchy hierarchy(String column) throws IOException {
        String path = hierarchyPrefix.concat(column).concat(".csv");
        return Hierarchy.create(Hierarchy.create(path, UTF_8, ';').getHierarchy());
    }

    private PrivacyCriterion model(String kind, String[] parameters, String column)
            throws IOException {
        double first = Double.parseDouble(parameters[0]);
        switch (kind) {
            case "k":
                return new KAnonymity((int) first);
            case "dl":
                return new DistinctLDiversity(column, (int) first);
            case "el":
                return new EntropyLDiversity(column, first);
            case "rl":
                return new RecursiveCLDiversity(column, first, Integer.parseInt(parameters[1]));
            case "te":
                return new EqualDistanceTCloseness(column, first);
            case "th":
                return new HierarchicalDistanceTCloseness(column, first, hierarchy(column));
            default:
                throw new IllegalArgumentException("unknown model " + kind);
        }
    }

    private ARXResult search() throws IOException {
        return new ARXAnonymizer().anonymize(data, config);
    }

    /** ARX's local transformation: each step settles at least a share of the rows. */
    private DataHandle recodeLocally(double step) throws Exception {
        config.setSuppressionLimit(1 - step);
        config.setQualityModel(Metric.createLossMetric(0d));
        ARXResult result = search();
        DataHandle output = result.getOutput();
        result.optimizeIterativeFast(output, step);
        return output;
    }

    private static String score(ARXResult result) {
        return result.getGlobalOptimum().getHighestScore().toString();
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("version")) {
            System.out.println(
                ARXAnonymizer.VERSION + ", Java " + System.getProperty("java.version"));
            return;
        }
        List<String> jobs = Files.readAllLines(Paths.get(args[1]));
        if (args[0].equals("release")) {
            ARXResult result = new ArxDriver(jobs.get(0)).search();
            result.getOutput(false).save(args[2], ',');
            System.out.println(score(result));
            return;
        }
        if (args[0].equals("local")) {
            for (int round = 0; round < Integer.parseInt(args[3]); round++) {
                ArxDriver loaded = new ArxDriver(jobs.get(0));
                long start = System.nanoTime();
                DataHandle output = loaded.recodeLocally(Double.parseDouble(args[4]));
                System.out.println((System.nanoTime() - start) / 1e9);
                output.save(args[2], ';');
            }
            return;
        }
        for (int round = 0; round < Integer.parseInt(args[2]); round++) {
            for (String job : jobs) {
                ArxDriver loaded = new ArxDriver(job);
                long start = System.nanoTime();
                ARXResult result = loaded.search();
                double seconds = (System.nanoTime() - start) / 1e9;
                System.out.println(seconds + " " + score(result));
            }
        }
    }
}
