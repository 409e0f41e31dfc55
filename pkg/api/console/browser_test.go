package console_test

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/kudos-kv/kudos/pkg/access"
	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// markupID would be an element if it were taken as HTML, and another path if it were not encoded.
const markupID = `<img src=x onerror=alert(1)>/a+b?c#d%2F`

// A tab is a page in Chromium. An uncaught exception, or anything that the page's policy blocks,
// fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T) tab {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(stacktest.Need(t, "chromium", "apt-get install chromium")), chromedp.StartTimeout(apitest.Patience),
		chromedp.WindowSize(1400, 1400), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, cancel := context.WithTimeout(context.Background(), 3*apitest.Patience)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Exception != nil || message.Source == "security" {
				t.Errorf("the page reported: %v", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		quit()
		cancel()
		<-read
	})
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	apitest.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b tab) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

func (b tab) fill(selector, text string) {
	b.t.Helper()
	empty := fmt.Sprintf(`document.querySelector(%q).value = ""`, selector)
	b.do(chromedp.WaitVisible(chromedp.CSS(selector)), chromedp.Evaluate[chromedp.Void](empty), chromedp.SendKeys(chromedp.CSS(selector), text))
}

// see waits until an element is visible and shows all the texts.
func (b tab) see(selector string, texts ...string) {
	b.t.Helper()
	read := fmt.Sprintf(`(e => e?.checkVisibility() ? e.innerText.replace(/\s+/g, " ") : "")(document.querySelector(%q))`, selector)
	for deadline := time.Now().Add(apitest.Patience); ; time.Sleep(50 * time.Millisecond) {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](read)) // it fails while the page reloads
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s shows %q (%v), want %q", selector, shown, err, texts)
		}
	}
}

func (b tab) signIn(key string) {
	b.t.Helper()
	b.fill("#key", key)
	b.click("#sign-in button")
}

func TestOperatorWorksThroughTheConsole(t *testing.T) {
	page := openTab(t)
	node := apitest.Start(t, []access.Key{{Name: "viewer", Scope: access.Read}, {Name: "limited", Scope: access.Read, Spaces: []string{"comments"}}})
	failed := func(user string) like.Event {
		return like.History(like.Pair{Space: "posts", Item: markupID, User: user}, "like", like.MicrosOf(time.Now()))
	}
	node.Fail("<b>region is offline</b>", failed("<i>ada</i>"), failed("dropped"))
	admin, item := node.As("admin"), "/v1/spaces/posts/items/"+url.PathEscape(markupID)
	admin.Expect(200, "PUT "+item+"/likes/bob?wait=true", "")

	t.Log("sign in")
	page.do(chromedp.Navigate(node.URL + "/console/"))
	page.signIn("kudos_WRONG")
	page.see("#sign-in-error", "does not know that key")
	page.signIn(admin.Key)
	page.see("#health", "2 failures to replay", "Store ok")

	t.Log("pin")
	page.fill("#pin-space", "posts")
	page.fill("#pin-item", markupID)
	page.click("#pin button")
	page.see("#hot-keys", markupID, "pinned")
	if keys := admin.Expect(200, "GET /v1/admin/hotkeys", "").Body; !strings.Contains(keys, `"pinned":true`) {
		t.Errorf("the server has %s", keys)
	}

	t.Log("replay one failure, and drop the other")
	page.see("#failures", markupID, "<i>ada</i>", "<b>region is offline</b>")
	page.click("#failures tr:first-child .replay")
	page.see("#toast", "Replayed 1 failure")
	page.click("#failures .drop")
	page.click("#confirm-yes")
	page.see("#failures-note", "Nothing has failed")
	page.see("#verdict", "All in order")
	apitest.Eventually(t, "the replayed like to count", func() bool { return admin.Call("GET "+item, "").Field("count") == "2" })

	t.Log("look up the item, and from there a user")
	page.fill("#lookup-space", "posts")
	page.fill("#lookup-id", markupID)
	page.click("#lookup button")
	page.see("#found", "2 likes of "+markupID, "bob", "<i>ada</i>")
	page.click("#found tbody tr:last-child button")
	page.see("#found", "1 like by <i>ada</i>", "posts 1", markupID)
	if n, err := chromedp.Run(page.ctx, chromedp.Evaluate[int](`document.querySelectorAll("main img, bdi *").length`)); n != 0 || err != nil {
		t.Errorf("ids became %d elements (%v)", n, err)
	}

	t.Log("evict, and chart the traffic")
	page.click("#hot-keys .evict")
	page.see("#hot-note", "No item is hot")
	apitest.Eventually(t, "reads to be charted", func() bool {
		admin.Call("GET "+item, "")
		reads, _ := chromedp.Run(page.ctx, chromedp.Evaluate[bool](`parseFloat(document.querySelector(".legend dd").textContent) > 0`))
		return reads
	})

	t.Log("a key limited to spaces is refused elsewhere")
	page.click("#sign-out")
	page.see("#sign-in", "Sign in")
	page.signIn(node.As("limited").Key)
	page.see("#verdict", "limited to spaces")
	page.fill("#lookup-space", "posts")
	page.fill("#lookup-id", "42")
	page.click("#lookup button")
	page.see("#found", "may not use the space")

	t.Log("a read key sees health, and is told what it lacks")
	page.click("#sign-out")
	page.see("#sign-in", "Sign in")
	page.signIn(node.As("viewer").Key)
	page.see("#verdict", "All in order")
	page.see("#failures-note", "needs an admin key")

	t.Log("a dead server is not shown as healthy")
	node.Kill()
	page.see("#health", "Health is not known", "did not answer")
}
