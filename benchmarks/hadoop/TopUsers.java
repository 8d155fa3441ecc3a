import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FixedLengthInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The first heap job in Java: filter by time, count by user, keep a heap in each reducer. */
public class TopUsers extends Configured implements Tool {
    /** Posts, reposts and comments. */
    public static class Counts implements Writable {
        final long[] byKind = new long[3];

        void sum(Iterable<Counts> parts) {
            java.util.Arrays.fill(byKind, 0);
            for (Counts part : parts) {
                for (int kind = 0; kind < 3; kind++) byKind[kind] += part.byKind[kind];
            }
        }

        public void write(DataOutput out) throws IOException {
            for (long count : byKind) WritableUtils.writeVLong(out, count);
        }

        public void readFields(DataInput in) throws IOException {
            for (int kind = 0; kind < 3; kind++) byKind[kind] = WritableUtils.readVLong(in);
        }
    }

    public static class Filter extends Mapper<LongWritable, BytesWritable, LongWritable, Counts> {
        private final LongWritable uid = new LongWritable();
        private final Counts[] oneOfKind = {new Counts(), new Counts(), new Counts()};
        private long start, end;

        protected void setup(Context context) {
            start = context.getConfiguration().getLong("top.start", 0);
            end = context.getConfiguration().getLong("top.end", 0);
            for (int kind = 0; kind < 3; kind++) oneOfKind[kind].byKind[kind] = 1;
        }

        protected void map(LongWritable offset, BytesWritable record, Context context)
                throws IOException, InterruptedException {
            ByteBuffer events = ByteBuffer.wrap(record.getBytes(), 0, record.getLength());
            events.order(ByteOrder.LITTLE_ENDIAN);
            while (events.hasRemaining()) {
                uid.set(events.getLong());
                int second = events.getInt();
                byte kind = events.get();
                if (start <= second && second < end) context.write(uid, oneOfKind[kind]);
            }
        }
    }

    public static class Combine extends Reducer<LongWritable, Counts, LongWritable, Counts> {
        private final Counts counts = new Counts();

        protected void reduce(LongWritable uid, Iterable<Counts> parts, Context context)
                throws IOException, InterruptedException {
            counts.sum(parts);
            context.write(uid, counts);
        }
    }

    public static class KeepBest extends Reducer<LongWritable, Counts, LongWritable, Text> {
        private final Counts counts = new Counts();
        // Rows are total, uid and the three counts. The weakest is on top.
        private final PriorityQueue<long[]> heap = new PriorityQueue<>(
                Comparator.<long[]>comparingLong(row -> row[0]).thenComparingLong(row -> -row[1]));
        private int size;

        protected void setup(Context context) {
            size = context.getConfiguration().getInt("top.size", 10);
        }

        protected void reduce(LongWritable uid, Iterable<Counts> parts, Context context) {
            counts.sum(parts);
            long[] kinds = counts.byKind;
            long total = kinds[0] + kinds[1] + kinds[2];
            // Users come in rising order, so a later one loses a tie.
            if (heap.size() == size && total <= heap.peek()[0]) return;
            heap.add(new long[] {total, uid.get(), kinds[0], kinds[1], kinds[2]});
            if (heap.size() > size) heap.poll();
        }

        protected void cleanup(Context context) throws IOException, InterruptedException {
            for (long[] row : heap) {
                context.write(new LongWritable(row[1]), new Text(row[2] + " " + row[3] + " " + row[4]));
            }
        }
    }

    public int run(String[] paths) throws Exception {
        Job job = Job.getInstance(getConf(), "top users");
        job.setJarByClass(TopUsers.class);
        job.setInputFormatClass(FixedLengthInputFormat.class);
        job.setMapperClass(Filter.class);
        job.setCombinerClass(Combine.class);
        job.setReducerClass(KeepBest.class);
        job.setMapOutputValueClass(Counts.class);
        job.setOutputKeyClass(LongWritable.class);
        job.setOutputValueClass(Text.class);
        FixedLengthInputFormat.addInputPath(job, new Path(paths[0]));
        FileOutputFormat.setOutputPath(job, new Path(paths[1]));
        return job.waitForCompletion(true) ? 0 : 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.exit(ToolRunner.run(new TopUsers(), arguments));
    }
}
