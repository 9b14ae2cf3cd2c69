import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Console } from "./console.tsx";
import { fieldOf, takeFocus } from "./forms.tsx";

const tokenKey = "drover.token";

function App() {
  const [address, setAddress] = useState(readAddress);
  const [refused, setRefused] = useState(false);
  const refresh = () => setAddress(readAddress());
  useEffect(() => {
    addEventListener("hashchange", refresh);
    return () => removeEventListener("hashchange", refresh);
  }, []);

  const { token, route } = address;
  if (token) {
    const signOut = () => {
      sessionStorage.removeItem(tokenKey);
      setRefused(true);
      refresh();
    };
    return <Console key={token} token={token} route={route} onRefused={signOut} />;
  }
  return (
    <form
      class="form"
      onSubmit={(event) => {
        event.preventDefault();
        sessionStorage.setItem(tokenKey, fieldOf(event.currentTarget, "token").trim());
        refresh();
      }}
    >
      <h1>Drover</h1>
      <p>
        Enter the token that <code>drover serve</code> printed, or the value of <code>DROVER_TOKEN</code>.
      </p>
      <label>
        Token <input name="token" type="password" autocomplete="off" pattern="[ -~]+" required ref={takeFocus} />
      </label>
      {refused && (
        <p class="error" role="alert">
          The server refused that token.
        </p>
      )}
      <button class="primary">Connect</button>
    </form>
  );
}

/** Moves a token out of the address, where it would be copied and bookmarked, and into this tab's storage. */
function readAddress() {
  const route = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const given = route.get("token");
  if (given !== null) {
    sessionStorage.setItem(tokenKey, given);
    route.delete("token");
    history.replaceState(null, "", route.size > 0 ? `#${route.toString()}` : location.pathname);
  }
  return { token: sessionStorage.getItem(tokenKey), route };
}

render(<App />, document.body);
