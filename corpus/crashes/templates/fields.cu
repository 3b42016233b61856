// Expression templates over fields with units. LLVM's NVPTX back end has no sine for doubles, and
// ends with a fatal error where one is left.
#define DEVICE __attribute__((device))
#define KERNEL __attribute__((global))

namespace meta {
template <bool B, class T = void> struct EnableIf {};
template <class T> struct EnableIf<true, T> { using Type = T; };
template <class A, class B> struct Same { static constexpr bool value = false; };
template <class A> struct Same<A, A> { static constexpr bool value = true; };
template <class A, class B> struct Common { using Type = decltype(A() + B()); };
template <int... I> struct Indices {};
template <int N, int... I> struct MakeIndices : MakeIndices<N - 1, N - 1, I...> {};
template <int... I> struct MakeIndices<0, I...> { using Type = Indices<I...>; };

template <class... T> struct Tuple {};
template <class H, class... T> struct Tuple<H, T...> {
  H head;
  Tuple<T...> tail;
  DEVICE Tuple(H first, T... rest) : head(first), tail(rest...) {}
};
template <int I> struct Get {
  template <class T> DEVICE static auto& from(T& tuple) { return Get<I - 1>::from(tuple.tail); }
};
template <> struct Get<0> {
  template <class T> DEVICE static auto& from(T& tuple) { return tuple.head; }
};
}  // namespace meta

namespace units {
template <int M, int S> struct Unit {
  static constexpr int metres = M, seconds = S;
};
template <class A, class B> using Product = Unit<A::metres + B::metres, A::seconds + B::seconds>;
template <class A, class B> using Ratio = Unit<A::metres - B::metres, A::seconds - B::seconds>;
using None = Unit<0, 0>;
using Length = Unit<1, 0>;
using Time = Unit<0, 1>;
using Speed = Ratio<Length, Time>;

template <class T, class U> struct Quantity {
  T value;
  template <class S> DEVICE auto operator+(Quantity<S, U> other) const {
    return Quantity<typename meta::Common<T, S>::Type, U>{value + other.value};
  }
  template <class S> DEVICE auto operator-(Quantity<S, U> other) const {
    return Quantity<typename meta::Common<T, S>::Type, U>{value - other.value};
  }
  template <class S, class V> DEVICE auto operator*(Quantity<S, V> other) const {
    return Quantity<typename meta::Common<T, S>::Type, Product<U, V>>{value * other.value};
  }
  template <class S, class V> DEVICE auto operator/(Quantity<S, V> other) const {
    return Quantity<typename meta::Common<T, S>::Type, Ratio<U, V>>{value / other.value};
  }
};
}  // namespace units

namespace fields {
template <class Derived> struct Expression {
  DEVICE const Derived& self() const { return static_cast<const Derived&>(*this); }
};

template <class T, class U> struct Field : Expression<Field<T, U>> {
  units::Quantity<T, U>* cells;
  DEVICE explicit Field(T* data) : cells(reinterpret_cast<units::Quantity<T, U>*>(data)) {}
  DEVICE auto operator[](int i) const { return cells[i]; }
  template <class E> DEVICE void assign(const Expression<E>& from, int begin, int end) {
    for (int i = begin; i < end; ++i)
      cells[i].value = static_cast<T>((cells[i] - cells[i] + from.self()[i]).value);
  }
};

template <class T, class U> struct Constant : Expression<Constant<T, U>> {
  units::Quantity<T, U> quantity;
  DEVICE explicit Constant(T value) : quantity{value} {}
  DEVICE auto operator[](int) const { return quantity; }
};

template <int Offset, class E> struct Shifted : Expression<Shifted<Offset, E>> {
  E inner;
  DEVICE explicit Shifted(E from) : inner(from) {}
  DEVICE auto operator[](int i) const { return inner[i + Offset]; }
};

template <class Op, class... E> struct Map : Expression<Map<Op, E...>> {
  meta::Tuple<E...> operands;
  DEVICE explicit Map(E... from) : operands(from...) {}
  template <int... I> DEVICE auto apply(int i, meta::Indices<I...>) const {
    return Op()(meta::Get<I>::from(operands)[i]...);
  }
  DEVICE auto operator[](int i) const {
    return apply(i, typename meta::MakeIndices<sizeof...(E)>::Type());
  }
};

#define BINARY(Name, op)                                                    \
  struct Name {                                                             \
    template <class A, class B> DEVICE auto operator()(A a, B b) const {    \
      return a op b;                                                        \
    }                                                                       \
  };                                                                        \
  template <class A, class B>                                               \
  DEVICE auto operator op(const Expression<A>& a, const Expression<B>& b) { \
    return Map<Name, A, B>(a.self(), b.self());                             \
  }
BINARY(Plus, +)
BINARY(Minus, -)
BINARY(Times, *)
BINARY(Over, /)

struct Sine {
  template <class T, class U, class = typename meta::EnableIf<meta::Same<U, units::None>::value>::Type>
  DEVICE auto operator()(units::Quantity<T, U> angle) const {
    return units::Quantity<double, U>{__builtin_sin(angle.value)};
  }
};
struct Clamp {
  template <class Q> DEVICE Q operator()(Q x, Q low, Q high) const {
    return x.value < low.value ? low : high.value < x.value ? high : x;
  }
};
template <class E> DEVICE auto sine(const Expression<E>& e) { return Map<Sine, E>(e.self()); }
template <class E, class L> DEVICE auto clamp(const Expression<E>& e, L low, L high) {
  return Map<Clamp, E, L, L>(e.self(), low, high);
}
template <class E, class D> DEVICE auto gradient(const Expression<E>& e, D step) {
  return (Shifted<1, E>(e.self()) - Shifted<-1, E>(e.self())) / (step + step);
}
}  // namespace fields

template <class T> DEVICE void advance(T* heights, T* speeds, T time, int n) {
  using namespace fields;
  using namespace units;
  Field<T, Length> height(heights);
  Field<T, Speed> speed(speeds);
  const Constant<T, Length> dx(2), depth(40);
  const Constant<T, Time> dt(0.125), now(time), period(12);
  const Constant<T, Ratio<Speed, Time>> gravity(9.81);
  const Constant<T, Speed> slowest(-8), fastest(8);
  speed.assign(clamp(speed - dt * gravity * gradient(height, dx), slowest, fastest), 1, n - 1);
  height.assign(height - dt * gradient((depth + height) * speed, dx), 1, n - 1);
  height.assign(dx * sine(now / period + height / depth), 0, 1);
}

KERNEL void single(float* heights, float* speeds, float time, int n) {
  advance(heights, speeds, time, n);
}
KERNEL void precise(double* heights, double* speeds, double time, int n) {
  advance(heights, speeds, time, n);
}
