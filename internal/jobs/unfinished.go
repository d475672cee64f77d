package jobs

// SelectUnfinished is the query for the args of a queue's jobs that are running or have yet to.
func SelectUnfinished(queue string) string {
	return `SELECT args FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled') AND queue = '` + queue + `'`
}
