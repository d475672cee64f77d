package console

import (
	"regexp"

	"github.com/go-chi/chi/v5"

	"anlyond/internal/auth"
	"anlyond/internal/problem"
)

// returnable has no dot or backslash, with which a path could name another site.
var returnable = regexp.MustCompile(`^` + homePath + `/[\w/-]+(\?[\w=&-]*)?$`)

func home(v *visit) error {
	if signedIn, err := v.findSeats(); !signedIn {
		return err
	}
	return v.redirect(pathOf(v.Seats[0]) + "/inbox")
}

func signIn(v *visit) error {
	if v.posted() {
		err := v.enter(auth.SignIn(v.ctx, v.console.Pool, v.r.PostForm.Get("email"), v.r.PostForm.Get("password")))
		if err == nil {
			return nil
		}
		v.complain(err)
	}
	return v.render("sign-in", "Sign in", data{"Email": v.r.PostForm.Get("email")})
}

func acceptInvitation(v *visit) error {
	token := chi.URLParam(v.r, "token")
	invitation, err := auth.FindInvitation(v.ctx, v.console.Pool, token)
	if err != nil {
		return err
	}
	if v.posted() {
		if err = v.enter(auth.AcceptInvitation(v.ctx, v.console.Pool, token, v.r.PostForm.Get("password"))); err == nil {
			return nil
		}
		v.complain(err)
	}
	return v.render("invitation", "Set your password", data{"Email": invitation.Email, "Shortest": auth.ShortestPassword})
}

// enter gives the browser a login, and sends it where it was going.
func (v *visit) enter(login string, err error) error {
	if err != nil {
		return err
	}
	if seats, err := auth.Seats(v.ctx, v.console.Pool, login); err != nil {
		return err
	} else if len(seats) == 0 {
		return problem.New(problem.Forbidden, "You have no role in any environment.", "Ask an admin for one.")
	}
	v.setCookie(loginCookie, login, int(auth.LoginLifetime.Seconds()))
	if next := v.value("next"); returnable.MatchString(next) {
		return v.redirect(next)
	}
	return v.redirect(homePath)
}

func changePassword(v *visit) error {
	return v.ask(form{Title: "Change your password", Submit: "Change it", Back: "/inbox", Intro: "This signs you out everywhere else.", Fields: []field{
		{Name: "present", Label: "Present password", Kind: password, Required: true},
		{Name: "password", Label: "New password", Kind: password, Required: true, Hint: "At least " + counted(auth.ShortestPassword, "character") + "."},
	}}, func(*answers) error {
		login, err := auth.ChangePassword(v.ctx, v.console.Pool, *v.Seat, v.r.PostForm.Get("present"), v.r.PostForm.Get("password"))
		if err == nil {
			v.setCookie(loginCookie, login, int(auth.LoginLifetime.Seconds()))
		}
		return v.finish("/inbox", "Your password is changed.", err)
	})
}

func signOut(v *visit) error {
	if err := auth.SignOut(v.ctx, v.console.Pool, v.cookie(loginCookie)); err != nil {
		return err
	}
	v.setCookie(loginCookie, "", -1)
	return v.redirect(signInPath)
}
