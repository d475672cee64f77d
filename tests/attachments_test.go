package tests

import (
	"bytes"
	"encoding/base64"
	"testing"
)

var (
	invoice  = []byte("%PDF\x00\xff<script>")
	attached = object{"html": "<p>Hello</p>", "attachments": []object{{"filename": "Rechnung für März.pdf", "content": invoice}, {"filename": "b.html", "content": "PGI+", "contentType": "Text/HTML"}}}
)

func TestAnAttachmentIsReviewedAndSentByteForByte(t *testing.T) {
	w := newWorld(t)
	asked := w.agent.invoke("gated", "k", attached).is(202)
	w.agent.invoke("gated", "k", object{"html": "<p>Hello</p>", "attachments": []object{
		{"filename": "Rechnung für März.pdf", "content": append(invoice, '!')}, {"filename": "b.html", "content": "PGI+", "contentType": "text/html"},
	}}).fails(409, "OPERATION_KEY_REUSE")

	ann, review := w.signedIn("ann@example.com", "approver"), "/approvals/"+asked.text("approvalId")
	link := ann.get(review).shows(200, "Rechnung für März.pdf", "14 bytes", "text/html, 3 bytes").find(`href="([^"]+/files/[^"]+)"`)
	file := ann.get(link)
	equal(t, "the download", file.body, string(invoice))
	equal(t, "its type", file.header.Get("Content-Type"), "application/octet-stream")
	equal(t, "its name", file.header.Get("Content-Disposition"), "attachment; filename*=utf-8''Rechnung%20f%C3%BCr%20M%C3%A4rz.pdf")

	edited := ann.post(review+"/edit", "input.from", "support@mail.example.com", "input.to", "ann@example.com", "input.subject", "Your ticket", "input.text", "Hello",
		"input.attachments.0", "on").shows(200, "b.html (text/html")
	ann.vote("approve", w.approval(asked), "input", edited.find(`name="input" value="([^"]+)"`)).shows(303)
	w.graded(asked.text("id"), "confirmed")
	files := w.provider.Emails()[0].Attachments
	equal(t, "the files", len(files) == 1 && bytes.Equal(files[0].Content, invoice) && files[0].Filename == "Rechnung für März.pdf", true)
	ann.get(link).shows(409, "edited")
}

func TestAnAttachmentIsInlinePlainlyNamedAndBounded(t *testing.T) {
	w := newWorld(t)
	attach := func(key string, file object) answer {
		return w.agent.invoke("open", key, object{"attachments": []object{merge(object{"filename": "a.pdf", "content": "AAAA"}, file)}})
	}
	for _, name := range []string{"", "../a.pdf", "gpj.\u202eexe", "=?utf-8?q?a.exe?=", "a\r\nb"} {
		attach("k", object{"filename": name}).blames("input.attachments[0].filename")
	}
	for _, content := range []string{"", "Hello, world", "data:text/plain;base64,AAAA"} {
		attach("k", object{"content": content}).blames("input.attachments[0].content")
	}
	attach("k", object{"contentType": `application/pdf; name="a.exe"`}).blames("input.attachments[0].contentType")
	attach("k", object{"content": make([]byte, 700<<10+1)}).blames("input.attachments")

	largest := base64.StdEncoding.EncodeToString(make([]byte, 700<<10))
	sent := attach("k", object{"content": largest}).is(200, "grade", "confirmed")
	attach("k", object{"content": largest[:76] + "\r\n" + largest[76:] + "\n"}).is(200, "id", sent.text("id"))
	w.sent(1)
}
