package console

import (
	"fmt"
	"strings"

	"anlyond/internal/limits"
	"anlyond/internal/money"
)

const historyLength = 14

var periodLayouts = map[limits.Period]string{limits.Hour: "15:00 MST", limits.Day: "2 Jan", limits.Week: "2 Jan", limits.Month: "Jan 2006"}

func listLimits(v *visit) error {
	all, err := v.console.Limits.List(v.ctx, v.caller, false)
	if err != nil {
		return err
	}
	charts := map[string]*chart{}
	for _, usage := range all {
		history, err := v.console.Limits.History(v.ctx, v.caller, usage.Limit, historyLength)
		if err != nil {
			return err
		}
		var columns []column
		for _, use := range history {
			columns = append(columns, column{use.Start.Format(periodLayouts[usage.Period]), []part{{"used", use.Used}}})
		}
		if columns != nil {
			charts[usage.ID] = new(newChart(fmt.Sprintf("Use in the last %d %ss", historyLength, usage.Period), columns, usage.Amount, usage.CurrencyCode()))
		}
	}
	return v.render("limits", "Limits", data{"Limits": all, "Charts": charts})
}

// actionOptions begins with the given ones.
func (v *visit) actionOptions(first ...option) ([]option, error) {
	actions, err := v.console.Actions.List(v.ctx, v.caller)
	for _, action := range actions {
		first = append(first, option{action.Name, action.Name})
	}
	return first, err
}

func createLimit(v *visit) error {
	actions, err := v.actionOptions(option{"", "Every action"})
	if err != nil {
		return err
	}
	return v.ask(form{Title: "New limit", Submit: "Create the limit", Back: "/limits", Intro: "It starts at zero, and binds the very next send.", Fields: []field{
		{Name: "name", Label: "Name", Required: true},
		{Name: "amount", Label: "Amount", Required: true, Hint: "Write money as people do, such as 500 or 499.99."},
		{Name: "dimension", Label: "Of", Value: "emails", Required: true, Hint: "Such as emails, which count once for each recipient, money or resource_mutations."},
		{Name: "currency", Label: "Currency", Hint: "Only for money, such as eur."},
		{Name: "period", Label: "Period", Value: string(limits.Day), Options: options(limits.Periods...)},
		{Name: "timezone", Label: "Time zone", Value: "UTC", Hint: "An IANA name, such as Europe/Berlin."},
		{Name: "per", Label: "Counted", Options: []option{{"", "All together"}, {limits.PerRecipient, "For each recipient"}, {limits.PerResource, "For each resource, such as a sender or a payment"}}},
		{Name: "actionName", Label: "Action", Options: actions},
	}}, func(a *answers) error {
		currency := strings.ToLower(a.text("currency"))
		rule := limits.Rule{
			Name: a.text("name"), Amount: a.amount("amount", currency), Dimension: a.text("dimension"), Period: limits.Period(a.text("period")),
			Timezone: a.text("timezone"), Per: a.optional("per"), ActionName: a.optional("actionName"),
		}
		if currency != "" {
			rule.Currency = &currency
		}
		if a.err == nil {
			_, a.err = v.console.Limits.Create(v.ctx, v.caller, rule)
		}
		return v.finish("/limits", "The limit is in force.", a.err)
	})
}

func editLimit(v *visit) error {
	limit, err := v.console.Limits.Get(v.ctx, v.caller, v.id(), nil)
	if err != nil {
		return err
	}
	amount := fmt.Sprint(limit.Amount)
	if limit.Currency != nil {
		amount = money.Plain(limit.Amount, *limit.Currency)
	}
	return v.ask(form{Title: "Edit the limit", Submit: "Save", Back: "/limits", Intro: "What is already counted stays.", Fields: []field{
		{Name: "name", Label: "Name", Value: limit.Name, Required: true},
		{Name: "amount", Label: "Amount", Value: amount, Required: true, Hint: "In " + limit.Unit() + "."},
	}}, func(a *answers) error {
		if amount := a.amount("amount", limit.CurrencyCode()); a.err == nil {
			_, a.err = v.console.Limits.Update(v.ctx, v.caller, limit.ID, new(a.text("name")), &amount)
		}
		return v.finish("/limits", "The limit is saved.", a.err)
	})
}

func archiveLimit(v *visit) error {
	limit, err := v.console.Limits.Get(v.ctx, v.caller, v.id(), nil)
	if err != nil {
		return err
	}
	return v.ask(form{Title: "Archive this limit?", Submit: "Archive", Back: "/limits", Danger: true, Intro: "“" + limit.Name + "” will no longer cap anything."},
		func(*answers) error {
			_, err := v.console.Limits.Archive(v.ctx, v.caller, limit.ID)
			return v.finish("/limits", "The limit is archived.", err)
		})
}
