package console

import (
	"slices"

	"anlyond/internal/auth"
	"anlyond/internal/invocations"
	"anlyond/internal/journal"
)

// A pile is all that is waiting of one action, or of one key.
type pile struct {
	ID, Name         string
	Awaiting, Queued int
}

func (v *visit) piles() (byAction, byKey []pile, err error) {
	backlogs, err := v.console.Invocations.Backlogs(v.ctx, v.caller)
	if err != nil {
		return nil, nil, err
	}
	keys := make([]journal.Actor, len(backlogs))
	for i, backlog := range backlogs {
		keys[i] = auth.KeyActor(backlog.RequestedBy)
	}
	err = v.learnNames(keys...)
	for i, backlog := range backlogs {
		byAction = heap(byAction, backlog.ActionID, backlog.ActionName, backlog)
		byKey = heap(byKey, keys[i].ID, v.Name(keys[i]), backlog)
	}
	return byAction, byKey, err
}

func heap(piles []pile, id, name string, backlog *invocations.Backlog) []pile {
	i := slices.IndexFunc(piles, func(p pile) bool { return p.ID == id })
	if i < 0 {
		return append(piles, pile{id, name, backlog.Awaiting, backlog.Queued})
	}
	piles[i].Awaiting += backlog.Awaiting
	piles[i].Queued += backlog.Queued
	return piles
}

func showHalt(v *visit) error {
	byAction, byKey, err := v.piles()
	if err != nil {
		return err
	}
	queued := 0
	for _, p := range byAction {
		queued += p.Queued
	}
	return v.render("halt", "Halt switch", data{"ByAction": byAction, "ByKey": byKey, "Queued": queued})
}

func halt(v *visit) error {
	_, err := v.console.Invocations.Halt(v.ctx, v.caller, (&answers{visit: v}).optional("reason"))
	return v.finish("/halt", "No replica will begin a send until you resume.", err)
}

func resume(v *visit) error {
	_, err := v.console.Invocations.Resume(v.ctx, v.caller)
	return v.finish("/halt", "The environment is running again.", err)
}

func cancelBacklog(v *visit) error {
	byAction, byKey, err := v.piles()
	p, err := named(v, "waiting work of", append(byAction, byKey...), err, func(p pile) string { return p.ID })
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Cancel all that is waiting?", Submit: "Cancel them", Back: "/halt", Danger: true,
		Intro: "“" + p.Name + "” has " + counted(p.Awaiting+p.Queued, "request") + " waiting. Each will be graded refused, and none will be sent.",
	}, func(*answers) error {
		count, err := v.console.Invocations.CancelAll(v.ctx, v.caller, p.ID)
		return v.finish("/halt", "Cancelled "+counted(count, "request")+".", err)
	})
}
