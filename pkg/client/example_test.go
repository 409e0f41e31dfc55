package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

// The examples need a server, so they are compiled but not run. These stand for a program's own.
var (
	ctx   context.Context
	kudos *client.Client
)

func Example() {
	kudos, err := client.New(client.DefaultServer, client.WithKey(os.Getenv("KUDOS_KEY")))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if _, err := kudos.Like(ctx, "posts", "42", "alice"); err != nil {
		log.Fatal(err)
	}
	post, err := kudos.Item(ctx, "posts", "42", "alice")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(post.Count, post.Liked)
}

func ExampleClient_Like() {
	switch _, err := kudos.Like(ctx, "posts", "42", "alice"); {
	case err == nil:
		fmt.Println("on disk")
	case errors.Is(err, client.ErrUnknownOutcome):
		fmt.Println("it may count; send it again if Alice has not changed her mind")
	case client.Temporary(err):
		fmt.Println("nothing was written; try later")
	default:
		fmt.Println("refused:", err)
	}
}

// Notify an author once, however often the button is pressed.
func ExampleClient_ReactAndWait() {
	outcome, err := kudos.ReactAndWait(ctx, "posts", "42", "alice", "love")
	if err != nil {
		log.Fatal(err)
	}
	if outcome.Changed {
		fmt.Println("Alice loves your post, which now has", outcome.Count, "reactions")
	}
}

// Fill in a page of posts with one call.
func ExampleClient_Items() {
	posts, err := kudos.Items(ctx, "posts", []string{"42", "43", "44"}, "alice")
	if err != nil {
		log.Fatal(err)
	}
	for _, post := range posts {
		if !post.Unknown {
			fmt.Println(post.Item, post.Count, post.Liked)
		}
	}
}

func ExampleClient_Likers() {
	for like, err := range kudos.Likers(ctx, "posts", "42", client.ListQuery{Since: time.Now().Add(-time.Hour)}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(like.User, like.Kind, like.At)
	}
}

// Load old likes. History keeps its times, and never undoes a live write.
func ExampleClient_Send() {
	_, err := kudos.Send(ctx, []client.Event{
		{Space: "posts", Item: "42", User: "alice", At: time.Unix(1700000000, 0)},
		{Space: "posts", Item: "42", User: "bob", Kind: "love", At: time.Unix(1700000060, 0)},
	}, client.History, true)
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		for _, event := range refusal.Events {
			fmt.Println("event", event.Index, event.Detail)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

// Follow the feed, also through outages.
func ExampleClient_Changes() {
	for change, err := range kudos.Changes(ctx, client.ChangesQuery{Cursor: client.Now, Follow: true}) {
		if client.Temporary(err) {
			continue
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(change.User, change.Item, change.Liked, "resume from", change.Cursor)
	}
}
