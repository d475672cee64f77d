//go:build deploy

package tests

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"anlyond/internal/vault"
)

const (
	requiredValues = "--set=image=anlyond:test,secret.name=settings"
	allValues      = "--values=testdata/chart-values.yaml"
)

func renderChart(t *testing.T, args ...string) outcome {
	t.Helper()
	// A name of digits is a number to YAML, wherever a template forgets to quote it.
	return tool(t, "helm", append([]string{"template", "prod", "../deploy/chart", "--namespace=2027", "--kube-version=1.30.0"}, args...)...)
}

// manifests are the rendered objects, by kind.
func manifests(t *testing.T, args ...string) map[string]gjson.Result {
	t.Helper()
	byKind := map[string]gjson.Result{}
	for decoder := yaml.NewDecoder(strings.NewReader(renderChart(t, args...).succeeded(t))); ; {
		var document object
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return byKind
		} else if err != nil {
			t.Fatal(err)
		}
		manifest := gjson.ParseBytes(must(json.Marshal(document)))
		byKind[manifest.Get("kind").String()] = manifest
	}
}

// A pod is the Deployment's container, started on a new database with the given keys in its Secret.
type pod struct {
	*container
	spec, service gjson.Result
}

func startPod(t *testing.T, chart map[string]gjson.Result, secret map[string]string) pod {
	t.Helper()
	podSpec := chart["Deployment"].Get("spec.template.spec")
	spec, mounted := podSpec.Get("containers.0"), t.TempDir()
	mount := spec.Get(`volumeMounts.#(name=="` + podSpec.Get(`volumes.#(secret.secretName=="settings").name`).String() + `").mountPath`).String()
	for key, value := range secret {
		if err := os.WriteFile(filepath.Join(mounted, key), []byte(value), 0o440); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{}
	for _, variable := range spec.Get("env").Array() {
		value := variable.Get("value").String()
		if key, inSecret := strings.CutPrefix(value, mount+"/"); inSecret {
			value = filepath.Join(mounted, key)
		}
		env[variable.Get("name").String()] = value
	}
	p := pod{startContainer(t, env, arguments(spec.Get("args"))), spec, chart["Service"]}
	for _, probe := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
		p.answers(p.port(spec.Get(probe+".httpGet.port")), spec.Get(probe+".httpGet.path").String())
	}
	return p
}

func (p pod) port(name gjson.Result) string {
	return p.spec.Get(`ports.#(name==` + name.Raw + `).containerPort`).String()
}

// behind returns the container's port that one of the Service's leads to.
func (p pod) behind(name gjson.Result) string {
	return p.port(p.service.Get(`spec.ports.#(name==` + name.Raw + `).targetPort`))
}

func TestDeployChartServesWithItsDefaults(t *testing.T) {
	w := emptyWorld(t, "template0")
	chart := manifests(t, requiredValues)
	equal(t, "the number of objects", len(chart), 3)
	p := startPod(t, chart, map[string]string{"database-url": w.dbURL, "root-key": vault.GenerateRootKey() + "\n"})
	equal(t, "the number of open ports", len(p.ports), 1)
	p.givesAFirstKey(string(must(os.ReadFile("../deploy/chart/templates/NOTES.txt"))), p.behind(p.service.Get("spec.ports.0.name")))

	spec := chart["Deployment"].Get("spec.template.spec")
	equal(t, "enableServiceLinks", spec.Get("enableServiceLinks").Raw, "false")
	equal(t, "subPaths, whose files never see a new root key", p.spec.Get("volumeMounts.#.subPath").Raw, "[]")
	equal(t, "the user", spec.Get("securityContext.runAsUser").Raw, found(t, "../Dockerfile", `USER (\d+)`))
	afterSIGTERM := spec.Get("terminationGracePeriodSeconds").Int() - p.spec.Get("lifecycle.preStop.sleep.seconds").Int()
	if time.Duration(afterSIGTERM)*time.Second <= shutdownTime(t) {
		t.Errorf("anlyond is killed %d s after SIGTERM", afterSIGTERM)
	}

	// An outage must take the pod out of the Service, and not restart it.
	must(cluster.Exec(t.Context(), "DROP DATABASE "+w.db.Config().ConnConfig.Database+" WITH (FORCE)"))
	port := p.port(p.spec.Get("readinessProbe.httpGet.port"))
	if page := fetch(t, p.at(port)+p.spec.Get("readinessProbe.httpGet.path").String()); !strings.HasPrefix(page, "503 ") {
		t.Errorf("with no database, the readiness probe got %s", page)
	}
	p.answers(port, p.spec.Get("livenessProbe.httpGet.path").String())
}

func TestDeployChartServesWithEveryOption(t *testing.T) {
	w := emptyWorld(t, "migrated")
	chart := manifests(t, requiredValues, allValues)
	p := startPod(t, chart, map[string]string{"pooled": w.dbURL, "direct": w.dbURL, "root-key": vault.GenerateRootKey()})

	backend := chart["Ingress"].Get("spec.rules.0.http.paths.0.backend.service")
	equal(t, "the Ingress's Service", backend.Get("name").String(), p.service.Get("metadata.name").String())
	p.givesAFirstKey(found(t, "../docs/deploying.md", `(?s)## Helm(.*?)\n## `), p.behind(backend.Get("port.name")))
	if link := command(t, p.env, "users", "create", "ann@example.com", "--role", "admin").succeeded(t); !strings.HasPrefix(link, "https://anlyond.example.com/") {
		t.Errorf("the invitation is at %s", link)
	}
	if page := p.answers(p.behind(chart["ServiceMonitor"].Get("spec.endpoints.0.port")), "/metrics"); !strings.Contains(page, "anlyond_http_request") {
		t.Errorf("the ServiceMonitor gets %s", page)
	}
	equal(t, "the extra variable", p.spec.Get(`env.#(name=="ANLYON_EGRESS_ALLOW").value`).String(), "10.1.0.0/16,10.2.0.0/16")
	equal(t, "the label for Prometheus", chart["ServiceMonitor"].Get("metadata.labels.release").String(), "monitoring")

	podLabels := chart["Deployment"].Get("spec.template.metadata.labels")
	selects(t, chart["Deployment"].Get("spec.selector.matchLabels"), podLabels)
	selects(t, chart["PodDisruptionBudget"].Get("spec.selector.matchLabels"), podLabels)
	selects(t, p.service.Get("spec.selector"), podLabels)
	selects(t, chart["ServiceMonitor"].Get("spec.selector.matchLabels"), p.service.Get("metadata.labels"))
}

func TestDeployChartCarriesTheAlertRulesUnchanged(t *testing.T) {
	t.Parallel()
	var rules object
	if err := yaml.Unmarshal(must(os.ReadFile("../deploy/alerts.yaml")), &rules); err != nil {
		t.Fatal(err)
	}
	chart := manifests(t, requiredValues, "--set=metrics.enabled=true", "--set-file=metrics.rules=../deploy/alerts.yaml")
	equal(t, "the rules", chart["PrometheusRule"].Get("spec").Raw, string(must(json.Marshal(rules))))
}

func selects(t *testing.T, selector, labels gjson.Result) {
	t.Helper()
	equal(t, "the release that is selected", selector.Map()["app.kubernetes.io/instance"].String(), "prod")
	for name, value := range selector.Map() {
		equal(t, name, labels.Map()[name].String(), value.String())
	}
}

func TestDeployChartFitsTheSchemasOfKubernetes(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "manifests.yaml")
	if err := os.WriteFile(path, []byte(renderChart(t, requiredValues).succeeded(t)+"\n"+renderChart(t, requiredValues, allValues).succeeded(t)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, oldestAndNewest := range [][]string{{"--kubernetes-version", found(t, "../deploy/chart/Chart.yaml", `kubeVersion: ">=(\d+\.\d+)`)}, nil} {
		// It has no schema for the ServiceMonitor, and only warns of a kind that it does not know.
		result := tool(t, "../.venv/bin/kubernetes-validate", append(oldestAndNewest, "--strict", path)...)
		if result.code != 0 || strings.Count(result.stdout, " passed for ") != 3+4 {
			t.Errorf("%s%s", result.stdout, result.stderr)
		}
	}
}

func TestDeployChartNamesAMistakeInItsValues(t *testing.T) {
	t.Parallel()
	for mistake, naming := range map[string]string{
		"image=":                           "set image",
		"secret.name=":                     "set secret.name",
		"secret.keys.ANLYON_ROOT_KEY=null": "ANLYON_ROOT_KEY",
		"secret.keys.ANLYON_ROOTKEY=key":   "ANLYON_ROOTKEY",
		"replicaCount=3":                   "replicaCount",
		"publicURL=anlyond.example.com":    "publicURL",
		"ingress.enabled=true":             "set ingress.host",
		"metrics.serviceMonitor=true":      "need metrics.enabled",
		"metrics.enabled=true,metrics.rules=deploy/alerts.yaml": "--set-file",
		"env[0].name=ANLYON_ROOT_KEY":                           "use secret.keys",
		"env[0].name=ANLYON_METRICS_LISTEN":                     "use metrics.enabled",
		"env[0].name=ANLYON_LISTEN":                             "remove it",
		"env[0].name=GOGC,env[0].value=200":                     "string",
	} {
		renderChart(t, requiredValues, "--set="+mistake).failed(t, naming)
	}
}
