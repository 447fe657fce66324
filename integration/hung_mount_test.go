package integration

import "testing"

func TestACallToAHungShareGoesOnWhenTheShareDoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	share := newBoundShare(f, "nas", files{"b": ""})
	f.mount("--no-watch")
	share.hang()
	write := f.command("touch", f.in("nas/a"))
	check(t, write.Start())
	share.resume()
	check(t, write.Wait())
	wantContent(t, share.server+"/a", "")
}
