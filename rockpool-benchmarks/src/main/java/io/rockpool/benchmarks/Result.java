package io.rockpool.benchmarks;

/**
 * One run of one contender. What could not be measured is NaN.
 *
 * @param rate right answers a second
 * @param worstTenantMillis the highest mean latency of a tenant with a handful of requests
 * @param peak the most sessions that the server showed at once
 * @param callerMicros the CPU time of the callers' threads for a request
 * @param serverMicros the same of all the server's processes
 */
record Result(
    double rate,
    long failures,
    double p50Millis,
    double p99Millis,
    double maxMillis,
    double worstTenantMillis,
    double loginsPerRequest,
    int peak,
    double callerMicros,
    double serverMicros) {}
